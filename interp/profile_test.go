package interp

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/tfrepl/tfrepl/interp/engine"
)

// The line that spins or waits for longest in each activity is found, in the file for pprof.
func TestProfileTellsActivitiesApart(t *testing.T) {
	const declarations = `var over atomic.Bool
func spin() (n int) {
	for !over.Load() {
		for i := 0; i < 20000; i++ {
			n += i & 3
		}
	}
	return n
}
func mix() {
	time.AfterFunc(300*time.Millisecond, func() { over.Store(true) })
	spin()
	sha256.Sum256(make([]byte, 50<<20))
	<-time.After(100 * time.Millisecond)
}`
	for setting, own := range map[string]string{"off": "Interpreted", "always": "Compiled"} {
		t.Run(setting, func(t *testing.T) {
			if setting == "always" && testing.Short() {
				t.Skip("it runs the compiler")
			}
			t.Parallel()
			s, path := new(testSession), filepath.Join(t.TempDir(), "my cell.pprof")
			s.Client = engine.Start(engine.Options{Env: []string{"TFREPL_COMPILE=" + setting}, Output: s.take})
			defer s.Close()
			s.run(declarations)
			output := s.run("%%profile -o " + strconv.Quote(path) + "\nmix()")
			data, _ := os.ReadFile(path)
			p, err := pprof.ParseData(data)
			if err != nil {
				t.Fatalf("%v, after:\n%s", err, output)
			}
			want := map[string]int64{own: 4, "Go packages": 13}
			if setting == "off" {
				want["Waiting"] = 14
			} else {
				p.Sample = slices.DeleteFunc(p.Sample, func(s *pprof.Sample) bool {
					return s.Location[0].Line[0].Function.Name == "mix" && s.Label["in"][0] == own
				})
			}
			slices.SortFunc(p.Sample, func(a, b *pprof.Sample) int { return int(b.Value[0] - a.Value[0]) })
			for activity, line := range want {
				index := slices.IndexFunc(p.Sample, func(s *pprof.Sample) bool { return slices.Contains(s.Label["in"], activity) })
				if index < 0 || p.Sample[index].Location[0].Line[0].Line != line {
					t.Errorf("line %d does not have the most time in %s:\n%s", line, activity, output)
				}
			}
		})
	}
}
