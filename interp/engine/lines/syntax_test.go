package lines

import (
	"strings"
	"testing"
)

func TestFormat(t *testing.T) {
	for code, want := range map[string]string{
		"":                                     "",
		"// only a remark":                     "// only a remark",
		"  x:=1   // one\nlong:=2 // two\nx+1": "x := 1    // one\nlong := 2 // two\nx + 1",
		"func( ){ f( ) }( )\n":                 "func() { f() }()\n",
		"x:=1\n\n\n// f is.\nfunc f( ){\nreturn}\nf( )":                "x := 1\n\n// f is.\nfunc f() {\n\treturn\n}\nf()",
		"func f( ){}; f( )":                                            "func f() {}\nf()",
		"func f( ){} // g\nf( )":                                       "func f() {} // g\nf()",
		"x:=1\nimport ( \"os\"\n\"fmt\" )\nvar a=1":                    "x := 1\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\nvar a = 1",
		"%%time\nx:=`a\n  b`\n!ls  -l\n\n%who  x\n?x\ny:=2":            "%%time\nx := `a\n  b`\n!ls  -l\n\n%who  x\n?x\ny := 2",
		"%time x:=1;y:=2\nz:=3":                                        "%time x:=1;y:=2\nz := 3",
		"z:=3\n%time f(func() {\n  g( )\n})":                           "z := 3\n%time f(func() {\n  g( )\n})",
		"//go:build ignore\n// +build ignore\n\nx:=1":                  "//go:build ignore\n// +build ignore\n\nx := 1",
		"#!/bin/tfrepl\n//go:build ignore\n\nfunc f( ){}":              "#!/bin/tfrepl\n//go:build ignore\n\nfunc f() {}",
		"x:=`\n//go:build a`":                                          "x := `\n//go:build a`",
		"%timeit -n 3\nz:=3":                                           "%timeit -n 3\nz := 3",
		"func f( ){}\n\n%%\nf( )\n// end":                              "func f() {}\n\n%%\nf()\n// end",
		"#!/bin/tfrepl\npackage main\nimport \"os\"\nfunc main( ){}\n": "#!/bin/tfrepl\npackage main\n\nimport \"os\"\n\nfunc main() {}\n",
	} {
		got, err := Format(code)
		again, _ := Format(got)
		if got != want || again != got || err != nil {
			t.Errorf("%q became %q and then %q, with the error %v; want %q", code, got, again, err, want)
		}
	}
	if _, err := Format("x := 1\nx := := 1"); err == nil || !strings.HasPrefix(err.Error(), "line 2: syntax error") {
		t.Errorf("got the error %v", err)
	}
}
