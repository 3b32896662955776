package celltype

import (
	"fmt"
	"go/token"
	"reflect"
	"strconv"
	"strings"
)

// String names the type as reflect does.
func (t *Type) String() string { return t.format(false) }

// format spells out import paths when full is set, as Go does within type arguments.
func (t *Type) format(full bool) string {
	list := func(types []*Type, full bool, separator string) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = t.format(full)
		}
		return strings.Join(names, separator)
	}
	switch {
	case t.Host != nil && full && t.Host.PkgPath() != "":
		return t.Host.PkgPath() + "." + t.Host.Name()
	case t.Host != nil:
		return t.Host.String()
	case t.Name != "":
		name := t.Name
		if _, bare, _ := strings.Cut(name, "."); full {
			name = t.PkgPath + "." + bare
		}
		if len(t.TypeArgs) > 0 {
			name += "[" + list(t.TypeArgs, true, ",") + "]"
		}
		return name
	}
	var members []string
	switch t.Kind {
	case reflect.Pointer:
		return "*" + t.Elem.format(full)
	case reflect.Slice:
		return "[]" + t.Elem.format(full)
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len, t.Elem.format(full))
	case reflect.Map:
		return "map[" + t.Key.format(full) + "]" + t.Elem.format(full)
	case reflect.Chan:
		return t.Dir.String() + " " + t.Elem.format(full)
	case reflect.Func:
		in, out := list(t.In, full, ", "), list(t.Out, full, ", ")
		if t.Variadic {
			last := t.In[len(t.In)-1].format(full)
			in = strings.TrimSuffix(in, last) + "..." + last[len("[]"):]
		}
		if len(t.Out) > 1 {
			out = "(" + out + ")"
		}
		return strings.TrimSpace("func(" + in + ") " + out)
	case reflect.Struct:
		for _, f := range t.Fields {
			member := f.Type.format(full)
			if !f.Embedded {
				member = f.Name + " " + member
				if full && f.PkgPath != "" {
					member = f.PkgPath + "." + member
				}
			}
			if f.Tag != "" {
				member += " " + strconv.Quote(f.Tag)
			}
			members = append(members, member)
		}
	case reflect.Interface:
		for _, m := range t.Methods {
			member := m.Name + strings.TrimPrefix(m.Signature.format(full), "func")
			if !token.IsExported(m.Name) {
				member = m.PkgPath + "." + member
			}
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return t.Kind.String() + " {}"
	}
	return t.Kind.String() + " { " + strings.Join(members, "; ") + " }"
}
