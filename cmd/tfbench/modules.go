package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const gonum = "gonum.org/v1/gonum@v0.18.0"

// importScript prints the seconds from before the requirement until the package has answered.
const importScript = `began := time.Now()
// %%
%require ` + gonum + `
import "gonum.org/v1/gonum/mat"
_ = mat.Det(mat.NewDense(1, 1, nil))
fmt.Print(time.Since(began).Seconds())`

// importProgram takes a number, so that each sample is compiled and linked anew.
const importProgram = `package main

import "gonum.org/v1/gonum/mat"

func main() { println(mat.Det(mat.NewDense(1, 1, nil)), %d) }
`

// modules times an import of gonum's mat, with Go's build cache warm.
func (b *bench) modules() error {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"mod", "init", "program"}, {"get", gonum}} {
		if err := finish(b.command("go", args...)); err != nil {
			return err
		}
	}
	timeImport := func(cache string) (float64, error) {
		cmd := b.command(b.tfrepl, "-e", importScript)
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+cache, "GOCACHE="+strings.TrimSpace(string(buildCache)))
		printed, err := cmd.Output()
		if err != nil {
			return 0, fmt.Errorf("importing %s: %w", gonum, err)
		}
		return strconv.ParseFloat(string(printed), 64)
	}
	timeBuild := func() (float64, error) {
		if err := os.WriteFile(filepath.Join(b.dir, "main.go"), fmt.Appendf(nil, importProgram, time.Now().UnixNano()), 0o666); err != nil {
			return 0, err
		}
		took, err := b.timedCommand("go", "build", "-o", "program", ".")()
		return took.cost, err
	}

	var builds, firsts, laters []float64
	for i := range 1 + cmp.Or(b.samples, 5) {
		cache := filepath.Join(b.dir, fmt.Sprint("_cache", i))
		build, buildErr := timeBuild()
		first, firstErr := timeImport(cache)
		later, laterErr := timeImport(cache)
		if err := cmp.Or(buildErr, firstErr, laterErr); err != nil {
			return err
		}
		if i > 0 { // the first round warms Go's cache
			builds, firsts, laters = append(builds, build), append(firsts, first), append(laters, later)
		}
	}
	build, first, later := median(builds), median(firsts), median(laters)
	b.printHeader("Row", "tfrepl", "go build", "Target", "Met")
	b.printRow("first-import", formatSeconds(first), formatSeconds(build), "≤ 1.5 × go build + 1 s", yesOrNo(first <= 1.5*build+1))
	b.printRow("cached-import", formatSeconds(later), "", "< 0.3 s", yesOrNo(later < 0.3))
	return nil
}
