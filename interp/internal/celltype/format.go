package celltype

import (
	"fmt"
	"path"
	"reflect"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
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
		return rtype.SymbolPrefix(t.Host.PkgPath()) + "." + t.Host.Name()
	case t.Host != nil:
		return t.Host.String()
	case t.Name != "":
		name := t.Name
		if _, bare, _ := strings.Cut(name, "."); full {
			name = rtype.SymbolPrefix(t.PkgPath) + "." + bare
		}
		if len(t.TypeArgs) > 0 {
			args := list(t.TypeArgs[:t.OuterArgs], true, ",") + ";" + list(t.TypeArgs[t.OuterArgs:], true, ",")
			name += "[" + strings.Trim(args, ";") + "]"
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
		if t.Dir == reflect.BothDir && t.Elem.Dir == reflect.RecvDir {
			return "chan (" + t.Elem.format(full) + ")"
		}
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
			name, member := f.Name, f.Type.format(full)
			if full && f.PkgPath != "" {
				name = rtype.SymbolPrefix(f.PkgPath) + "." + name
			}
			switch {
			case !f.Embedded:
				member = name + " " + member
			case full && !f.isNamedAsItsType():
				member = name + " = " + member
			}
			if f.Tag != "" {
				member += " " + strconv.Quote(f.Tag)
			}
			members = append(members, member)
		}
	case reflect.Interface:
		for _, m := range t.Methods {
			member := m.Name + strings.TrimPrefix(m.Signature.format(full), "func")
			switch {
			case m.PkgPath == "":
			case full:
				member = rtype.SymbolPrefix(m.PkgPath) + "." + member
			default:
				member = path.Base(m.PkgPath) + "." + member
			}
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return t.Kind.String() + " {}"
	}
	return t.Kind.String() + " { " + strings.Join(members, "; ") + " }"
}

// isNamedAsItsType is false of an embedded instance or alias.
func (f Field) isNamedAsItsType() bool {
	spelled := strings.TrimPrefix(f.Type.format(true), "*")
	if f.PkgPath != "" {
		return spelled == rtype.SymbolPrefix(f.PkgPath)+"."+f.Name
	}
	return strings.HasSuffix(spelled, "."+f.Name) && !strings.ContainsAny(spelled, "[* ")
}
