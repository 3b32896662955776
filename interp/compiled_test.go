package interp

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/interp/engine"
	"github.com/tfrepl/tfrepl/tfbind/install"
)

// A compiling is a cache folder for engines that may compile. With
// TFREPL_COMPILE=always each new cell is a build, so these tests have few.
type compiling struct {
	t          *testing.T
	dir, cache string
	env        []string
}

func newCompiling(t *testing.T) *compiling {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	t.Parallel()
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	library, err := install.Ensure(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	c := &compiling{t: t, dir: t.TempDir(), cache: t.TempDir()}
	c.env = []string{"XDG_CACHE_HOME=" + c.cache, "GOCACHE=" + strings.TrimSpace(string(buildCache)), string(install.FromVariable) + "=" + library.Path}
	return c
}

func (c *compiling) start(mode string, env ...string) *testSession {
	s := new(testSession)
	s.Client = engine.Start(engine.Options{Dir: c.dir, Env: append(append(env, c.env...), "TFREPL_COMPILE="+mode), Output: s.take})
	c.t.Cleanup(s.Close)
	return s
}

func (c *compiling) plugins() []string {
	entries, _ := filepath.Glob(c.cache + "/tfrepl/plugins/*")
	return entries
}

func (c *compiling) log() string {
	log, _ := os.ReadFile(c.cache + "/tfrepl/engine.log")
	return string(log)
}

// want runs a cell, whose output must match a pattern in which … stands for any text.
func (c *compiling) want(s *testSession, code, want string) {
	c.t.Helper()
	pattern := `(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + `\n?$`
	if got := s.run(code); !regexp.MustCompile(pattern).MatchString(got) {
		c.t.Fatalf("%s\n--- got\n%s--- want\n%s\n--- log\n%s", code, got, want, c.log())
	}
}

func (c *compiling) wantAllCompiled() {
	c.t.Helper()
	if strings.Contains(c.log(), "stays interpreted") || len(c.plugins()) == 0 {
		c.t.Errorf("%d plugins were built, and the log says:\n%s", len(c.plugins()), c.log())
	}
}

// choose runs one function of testdata/compiled/failures.txt, by a cell that is the same for each.
func (c *compiling) choose(s *testSession, among, name string) string {
	if err := os.WriteFile(c.dir+"/chosen", []byte(name), 0o666); err != nil {
		c.t.Fatal(err)
	}
	return s.execute(c.t.Context(), engine.Cell{Code: "chosen(" + among + ")()", Count: 2})
}

func compiledCell(t *testing.T, name string) string {
	code, err := os.ReadFile("testdata/compiled/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(code)
}

func TestCompiledCodeGivesWhatInterpretedCodeDoes(t *testing.T) {
	c := newCompiling(t)
	for name, part := range map[string]string{"unwinding": "panic: again", "corners": "5 60000 7\n2 3 ", "shadows": "362 1298 366", "closures": "[0 1 2] [10 11 12] 9"} {
		code := compiledCell(t, name)
		want := c.start("off").run(code)
		if got := c.start("always").run(code); got != want || !strings.Contains(want, part) {
			t.Errorf("%s --- compiled\n%s--- interpreted\n%s", name, got, want)
		}
	}
	c.wantAllCompiled()
}

func TestAClosureThatIsOnlyCalledIsNotAllocated(t *testing.T) {
	c := newCompiling(t)
	c.want(c.start("always"), `func adder(n int) func(int) int { return func(x int) int { return x + n } }
func work(row []int) (sum int) {
	for i := range 1000 {
		if wanted := i % 3; slices.ContainsFunc(row, func(v int) bool { return v == wanted }) {
			sum += adder(i)(1)
		}
		sum += slices.IndexFunc(row, func(v int) bool { return v == 2 })
		for v := range slices.Values(row) {
			sum += v
		}
	}
	return sum
}
testing.AllocsPerRun(10, func() { work([]int{1, 2}) }) < 100`, "true")
	c.wantAllCompiled()
}

func TestCompiledCodeFailsAndStopsAsInterpretedCodeDoes(t *testing.T) {
	c := newCompiling(t)
	code := compiledCell(t, "failures")
	interpreted, compiled := c.start("off"), c.start("always")
	c.want(interpreted, code, "")
	c.want(compiled, code, "")

	failures, endless, _ := strings.Cut(code, "var endless")
	entry := regexp.MustCompile(`(?m)^\t"(.+)": +func`)
	for _, name := range entry.FindAllStringSubmatch(failures, -1) {
		want, got := c.choose(interpreted, "failures", name[1]), c.choose(compiled, "failures", name[1])
		if got != want || !strings.Contains(want, "at cell 1:") {
			t.Errorf("%s:\n--- compiled\n%s--- interpreted\n%s", name[1], got, want)
		}
	}
	for _, name := range entry.FindAllStringSubmatch(endless, -1) {
		if got := c.choose(compiled, "endless", name[1]); !strings.Contains(got, engine.Interrupted) || !strings.Contains(got, "at cell 1:") {
			t.Errorf("%s: got %s", name[1], got)
		}
		if got := compiled.execute(t.Context(), engine.Cell{Code: "steps >= 1000"}); got != "true\n" {
			t.Errorf("%s lost its progress: %s", name[1], got)
		}
	}

	compiled.count = 2
	c.want(compiled, `%test
func check(t *testing.T) { t.Helper(); t.Error("from a helper") }
func TestLines(t *testing.T) {
	t.Log("here")
	check(t)
}`, "…cell 3:4: here\n    cell 3:5: from a helper\n…")
	c.wantAllCompiled()
}

func TestDeclaringAgainReachesCompiledCode(t *testing.T) {
	c := newCompiling(t)
	s := c.start("always")
	c.want(s, `const ones = 1
type T struct{}
func (T) tens() int { return 10 }
func hundreds() int { return 100 }
func thousands() int { return 1000 }
func call(guessed func() int) int { return guessed() }
func sum() int { return call(thousands) + hundreds() + T{}.tens() + ones }
seen := make(chan int)
go func() {
	for last := 0; last != 2222; {
		if now := sum(); now != last && now%1111 == 0 {
			last = now
			seen <- now
		}
	}
}()
fmt.Println(sum(), <-seen)`, "1111 1111")
	c.want(s, `const ones = 2
func (T) tens() int { return 20 }
func hundreds() int { return 200 }
func thousands() int { return 2000 }
fmt.Println(sum(), <-seen)`, "2222 2222")
	c.wantAllCompiled()
}

func TestDeclaringAgainReachesAClosureThatIsNotMade(t *testing.T) {
	c := newCompiling(t)
	s := c.start("always")
	c.want(s, `func helper() int { return 1 }
func forever(f func() int, seen chan int) {
	for last := 0; last != 2; {
		if now := f(); now != last {
			last = now
			seen <- now
		}
	}
}
func start(zero int, seen chan int) { forever(func() int { return helper() + zero }, seen) }
seen := make(chan int)
go start(0, seen)
<-seen`, "1")
	c.want(s, `func helper() int { return 2 }
select {
case now := <-seen:
	fmt.Println(now)
case <-time.After(time.Minute):
}`, "2")
	c.wantAllCompiled()
}

func TestResetFreesWhatCompiledCodeUsed(t *testing.T) {
	c := newCompiling(t)
	s := c.start("always")
	c.want(s, `table := new([1 << 20]int)
func fill() { for i := range table { table[i] = i } }
fill()
held := weak.Make(table)`, "")
	c.want(s, `%reset table fill
for try := 0; try < 20 && held.Value() != nil; try++ {
	runtime.GC()
}
held.Value() == nil`, "true")
	c.wantAllCompiled()
}

// untilCompiled is a loop that ends a turn after it has moved into a plugin, and
// whose sum is right if no step was lost or made twice. A plugin's path starts with tfrepl/.
const untilCompiled = `for isCompiled := false; !isCompiled; rounds++ {
	isCompiled = bytes.Contains(debug.Stack(), []byte("\ntfrepl/"))
	for i := range 100 {
		for j := range 100 {
			sum += i * j
		}
	}
}
`

func TestARunningLoopMovesToCompiledCode(t *testing.T) {
	c := newCompiling(t)
	const topLevel = "%%time\nsum, rounds := 0, 0\n" + untilCompiled + "fmt.Println(sum == 4950*4950*rounds)"
	s := c.start("auto")
	c.want(s, topLevel, "true\nwall time …compiled…")
	built := c.plugins()

	// Without a go command, only the cache can end the loop.
	c.want(c.start("auto", "PATH="), topLevel, "true\n…")
	if now := c.plugins(); len(built) != 1 || len(now) != 1 {
		t.Errorf("the cache held %q, and then %q", built, now)
	}

	c.want(s, `func deferring() (sum, rounds int) {
	defer func() { sum -= 4950 * 4950 * rounds }()
`+untilCompiled+`	return
}
left, _ := deferring()
left`, "0")
	c.want(s, "%time _, _ = deferring()", "wall time …compiled…")
	c.want(s, "%timeit -n 1 -r 2 deferring()", "… per loop …compiled…")
	c.wantAllCompiled()
}

func TestShortCellsStartNoBuild(t *testing.T) {
	c := newCompiling(t)
	s := c.start("auto")
	c.want(s, "func twice(n int) int { return 2 * n }\nsum := 0", "")
	for range 20 {
		c.want(s, "for i := range 10 { sum += twice(i) }", "")
	}
	if got := s.run("%time twice(1)"); strings.Contains(got, "compiled") || len(c.plugins()) > 0 {
		t.Errorf("got %s, and the cache holds %q", got, c.plugins())
	}
}

func TestCodeThatCannotBeCompiledIsInterpreted(t *testing.T) {
	for why, spoil := range map[string]func(*compiling) (env []string){
		"go command": func(*compiling) []string { return []string{"PATH="} },
		"cache folder": func(c *compiling) []string {
			if os.Mkdir(c.cache+"/tfrepl", 0o700) != nil || os.WriteFile(c.cache+"/tfrepl/plugins", nil, 0o600) != nil {
				c.t.Fatal("could not put a file in the folder's place")
			}
			return nil
		},
	} {
		t.Run(why, func(t *testing.T) {
			c := newCompiling(t)
			s := c.start("always", spoil(c)...)
			c.want(s, "sum := 0\nfor i := range 5 { sum += i }\nsum", "10")
			c.want(s, "sum * 2", "20")
			if log := c.log(); strings.Count(log, "stays interpreted") != 1 || !strings.Contains(log, why) {
				t.Errorf("the log says:\n%s", log)
			}
		})
	}
}

func TestABadCompileModeIsNamed(t *testing.T) {
	c := newCompiling(t)
	c.want(c.start("yes"), "1", `…TFREPL_COMPILE is "yes"; want auto, off or always`)
}
