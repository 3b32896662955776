package install

import (
	"go/types"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/check"
)

// Within returns an Installer for code that the debugger evaluates. That sees these
// names in place of the session's, and must declare none.
func (in *Installer) Within(names map[string]*check.Binding) *Installer {
	return &Installer{Scope: in.Scope.View(names), linker: in.linker}
}

// Describe translates for run time the type of a variable that has been compiled.
func (in *Installer) Describe(t types.Type) *celltype.Type { return in.linker.Describe(t) }
