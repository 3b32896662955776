package ir

import (
	"go/token"
	"reflect"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A specimen is a sound function, with names for the parts that a test spoils:
//
//	func(n int) int { sum := 0; for sum < n { sum = double(sum); sum += n }; return sum }
type specimen struct {
	*Function
	n, sum, result    *Register
	entry, loop, exit *Block
	start             *Assign
	call              *Call
}

func newSpecimen() *specimen {
	s := &specimen{
		n: &Register{Of: intType}, result: &Register{Of: intType, ID: 1, Variable: 1}, sum: &Register{Of: intType, ID: 2, Variable: 2},
		entry: &Block{}, loop: &Block{Index: 1}, exit: &Block{Index: 3},
	}
	s.start = &Assign{s.sum, constant(0)}
	s.call = &Call{Targets: []*Register{s.sum}, Callee: constant(func(n int) int { return 2 * n }), Args: []Expr{s.sum}}
	s.entry.Statements = []Statement{s.start}
	s.loop.Statements = []Statement{&Poll{Loop: true}, &Branch{&Binary{token.GEQ, s.sum, s.n}, s.exit}}
	body := &Block{Index: 2, Statements: []Statement{s.call, &Assign{s.sum, &Binary{token.ADD, s.sum, s.n}}, &Jump{s.loop}}}
	s.exit.Statements = []Statement{&Assign{s.result, s.sum}, &Return{[]*Register{s.result}}}
	s.Function = &Function{
		Code: &machine.Code{Sites: make([]machine.Site, 1)}, Params: []*Register{s.n}, Results: []*Register{s.result},
		Blocks: []*Block{s.entry, s.loop, body, s.exit}, Variables: []reflect.Type{intType, intType, intType},
	}
	return s
}

func constant(v any) *Constant { return &Constant{Value: reflect.ValueOf(v)} }

func (b *Block) add(s Statement) { b.Statements = append(b.Statements, s) }

func TestCheckPassesASoundFunction(t *testing.T) {
	if err := newSpecimen().Check(); err != nil {
		t.Fatal(err)
	}
}

func TestCheckFindsEachKindOfFault(t *testing.T) {
	for want, spoil := range map[string]func(*specimen){
		"another's index":                 func(s *specimen) { s.entry.Index = 1 },
		"more than a jump follows":        func(s *specimen) { s.loop.add(s.start) },
		"follows a jump":                  func(s *specimen) { s.Blocks[2].add(s.start) },
		"follows a return":                func(s *specimen) { s.exit.add(s.start) },
		"runs off its end":                func(s *specimen) { s.exit.Statements = s.exit.Statements[:1] },
		"no block of the function":        func(s *specimen) { s.entry.add(&Jump{&Block{Index: 1}}) },
		"does not poll":                   func(s *specimen) { s.loop.Statements = s.loop.Statements[1:] },
		"int and string differ":           func(s *specimen) { s.start.Value = constant("") },
		"where an atom must":              func(s *specimen) { s.call.Args[0] = &Binary{token.ADD, s.n, s.n} },
		"number of arguments":             func(s *specimen) { s.call.Args = nil },
		"number of results":               func(s *specimen) { s.call.Targets = []*Register{s.sum, s.n} },
		"takes no spread":                 func(s *specimen) { s.call.Spread = true },
		"no such site":                    func(s *specimen) { s.entry.add(&Mark{Site: 1}) },
		"condition is no bool":            func(s *specimen) { s.entry.add(&Branch{s.n, s.exit}) },
		"operator cannot update":          func(s *specimen) { s.entry.add(&Update{s.sum, token.EQL, s.n}) },
		"field is not exported":           func(s *specimen) { s.start.Value = &Field{Of: constant(struct{ x int }{})} },
		"address of a register":           func(s *specimen) { s.entry.add(&Assign{&Register{Of: reflect.PointerTo(intType)}, &Address{s.n}}) },
		"other registers than the result": func(s *specimen) { s.exit.Statements[1] = &Return{[]*Register{s.sum}} },
		"read before it is assigned":      func(s *specimen) { s.entry.Statements = nil },
		"not in its own variable":         func(s *specimen) { s.result.Variable = 2 },
		"value is still needed":           func(s *specimen) { s.sum.Variable = s.n.Variable },
	} {
		s := newSpecimen()
		spoil(s)
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
