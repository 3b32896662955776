// Package entry writes the entries of a package's table of symbols. It imports
// only the standard library, so that the generator builds whatever state the rest is in.
package entry

import "go/types"

// Form says how Go code writes an exported object's entry, with %s for its
// qualified name, or is "" if it needs none.
func Form(object types.Object) string {
	switch object := object.(type) {
	case *types.Var:
		return "&%s"
	case *types.Func:
		if object.Signature().TypeParams() == nil {
			return "%s"
		}
	case *types.Const:
		// Nothing else might lead to its type.
		if named, ok := object.Type().(*types.Named); ok && !named.Obj().Exported() {
			return "%s"
		}
	case *types.TypeName:
		if t, ok := object.Type().(interface{ TypeParams() *types.TypeParamList }); ok && t.TypeParams() != nil {
			return ""
		}
		if t, ok := object.Type().Underlying().(*types.Interface); !ok || t.IsMethodSet() {
			return "(*%s)(nil)"
		}
	}
	return ""
}
