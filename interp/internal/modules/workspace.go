package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tfrepl/tfrepl"
	"github.com/tfrepl/tfrepl/interp/plugins"
)

// A workspace is a go.work in a scratch folder, with which the go command resolves,
// fetches and checks as it would for the user's own build.
type workspace struct {
	Options
	tool     *plugins.Go
	scratch  string
	env      map[string]string // the go command's settings in the user's folder
	required map[string]string
	held     map[string]held

	own           map[string]string                 // the user's modules: path -> folder
	replaced      map[module.Version]module.Version // in our go.work
	usersReplaced map[module.Version]module.Version // in the user's files
	vendored      map[string]module.Version
	vendorsUs     bool // so the vendor folder has all that tfrepl's packages import
	overlay       map[string]string

	// withOurRequirements is set once tfrepl's packages turn out to be imported. Until
	// then its requirements are left out, so that a build needs none of them fetched.
	withOurRequirements bool
	made                []string // the folders of the modules that were written here
}

const (
	// generatedPrefix starts the path of every plugin's main package, hot code's too.
	generatedPrefix = "tfrepl/"
	// unbuiltMain is that path until the plugin's key is known.
	unbuiltMain = generatedPrefix + "imports"
)

// settings are those of the go command that decide what a build makes.
var settings = []string{"GOFLAGS", "CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS"}

func inWorkspace(ctx context.Context, tool *plugins.Go, required map[string]string, options Options, use func(*workspace) error) (err error) {
	w := &workspace{
		Options: options, tool: tool, required: required, held: maps.Clone(engineModules()), own: map[string]string{},
		replaced: map[module.Version]module.Version{}, usersReplaced: map[module.Version]module.Version{},
		vendored: map[string]module.Version{}, overlay: map[string]string{},
	}
	maps.Copy(w.held, process.modules)
	if w.Dir, err = options.dir(); err != nil {
		return err
	}
	text, err := tool.Run(ctx, plugins.Command{Dir: w.Dir}, append([]string{"env", "-json", "GOMOD", "GOWORK"}, settings...)...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &w.env); err != nil {
		return err
	}
	return plugins.WithScratch(func(scratch string) error {
		w.scratch = scratch
		if err := os.Mkdir(w.command().Scratch, 0o700); err != nil {
			return err
		}
		if err := w.readUsers(); err != nil {
			return err
		}
		if err := w.write(unbuiltMain); err != nil {
			return err
		}
		return use(w)
	})
}

func (w *workspace) isOwn(path string) bool { return path == ourModule || w.own[path] != "" }

// readUsers reads the enclosing go.work or go.mod, and the vendor folder beside it.
func (w *workspace) readUsers() error {
	root := w.env["GOWORK"]
	switch {
	case root != "" && root != "off":
		if err := w.readWork(root); err != nil {
			return err
		}
	case w.env["GOMOD"] == "" || w.env["GOMOD"] == os.DevNull:
		return nil
	default:
		root = w.env["GOMOD"]
		if err := w.readModule(filepath.Dir(root)); err != nil {
			return err
		}
	}
	return w.readVendor(filepath.Join(filepath.Dir(root), "vendor"))
}

// within makes absolute a path that is written in a file of the folder dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (w *workspace) readWork(name string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(name, text, nil)
	if err != nil {
		return err
	}
	for _, use := range work.Use {
		if err := w.readModule(within(filepath.Dir(name), use.Path)); err != nil {
			return err
		}
	}
	for _, r := range work.Replace {
		if r.New.Version == "" {
			r.New.Path = within(filepath.Dir(name), r.New.Path)
		}
		w.replaced[r.Old], w.usersReplaced[r.Old] = r.New, r.New
	}
	sums, _ := os.ReadFile(name + ".sum") // there need be none
	return plugins.Files{"go.work.sum": string(sums)}.Write(w.scratch)
}

func (w *workspace) readModule(dir string) error {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(name, text, nil)
	if err != nil {
		return err
	}
	if file.Module == nil {
		return fmt.Errorf("%s has no module line", name)
	}
	if file.Go != nil {
		if err := checkLanguage(name, file.Go.Version); err != nil {
			return err
		}
	}
	w.own[file.Module.Mod.Path] = dir
	for _, r := range file.Require {
		if r.Mod.Path == ourModule {
			w.replaced[r.Mod] = module.Version{} // write fills in our source
		}
	}
	for _, r := range file.Replace {
		w.usersReplaced[r.Old] = r.New
		// A test binary was built with this very replacement.
		if testing.Testing() && r.New.Version == "" {
			delete(w.held, r.Old.Path)
		}
	}
	return nil
}

// checkLanguage refuses a module that needs a later Go than the engine's, which the go
// command would otherwise blame on our go.work.
func checkLanguage(name, needed string) error {
	if version.Compare("go"+needed, plugins.Release()) > 0 {
		return fmt.Errorf("%s needs Go %s, and tfrepl was built with %s; install tfrepl again with that Go", name, needed, plugins.Release())
	}
	return nil
}

// readVendor has each vendored module replace its original, since the go command
// reads no vendor folder but the workspace's own.
func (w *workspace) readVendor(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, "modules.txt"))
	if errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(strings.Fields(w.env["GOFLAGS"]), func(flag string) bool {
		return strings.HasSuffix(flag, "-mod=mod") || strings.HasSuffix(flag, "-mod=readonly")
	}) {
		return nil
	}
	if err != nil {
		return err
	}
	files, path := plugins.Files{}, ""
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(line); {
		case len(words) > 2 && words[0] == "#" && words[2] != "=>" && !w.isOwn(words[1]):
			path = words[1]
			w.vendored[path] = module.Version{Path: path, Version: words[2]}
			w.replaced[module.Version{Path: path}] = module.Version{Path: filepath.Join(dir, path)}
			w.overlay[filepath.Join(dir, path, "go.mod")] = filepath.Join(w.scratch, "vendored", path, "go.mod")
			files[path+"/go.mod"] = "module " + modfile.AutoQuote(path) + "\n"
		case len(words) > 1 && words[0] == "#":
			path, w.vendorsUs = "", w.vendorsUs || words[1] == ourModule
		case len(words) > 2 && words[0] == "##" && words[len(words)-2] == "go" && path != "":
			files[path+"/go.mod"] += "go " + words[len(words)-1] + "\n"
		}
	}
	return files.Write(filepath.Join(w.scratch, "vendored"))
}

// goLine gives a generated module the engine's language.
func goLine() string { return "go " + strings.TrimPrefix(plugins.Release(), "go") + "\n" }

func (w *workspace) mainDir() string { return filepath.Join(w.scratch, "main") }

// write writes the go.work, and the go.mod of the plugin's main package. That requires
// the modules of the given packages too, as it must if it is to import them.
func (w *workspace) write(mainPath string, packages ...*pkg) (err error) {
	uses := slices.Concat([]string{w.mainDir()}, w.made, slices.Sorted(maps.Values(w.own)))
	ours := w.own[ourModule]
	if ours == "" {
		if ours, err = ourSource(w.withOurRequirements); err != nil {
			return err
		}
		uses = append(uses, ours)
	}
	work := goLine()
	for _, dir := range uses {
		work += "use " + modfile.AutoQuote(dir) + "\n"
	}
	replaced := maps.Clone(w.replaced)
	maps.DeleteFunc(replaced, func(old, _ module.Version) bool { return w.isSubstituted(old.Path) })
	for path, h := range w.held {
		if w.isSubstituted(path) {
			replaced[module.Version{Path: path}] = h.source
		}
	}
	for old, by := range replaced {
		if old.Path == ourModule {
			by = module.Version{Path: ours}
		}
		if old.Version != "" || old.Path != ourModule {
			work += fmt.Sprintln("replace", modfile.AutoQuote(old.Path), old.Version, "=>", modfile.AutoQuote(by.Path), by.Version)
		}
	}
	main := "module " + mainPath + "\n" + goLine()
	required := map[string]string{}
	maps.Copy(required, w.required)
	for _, p := range packages {
		if p.Module != nil && !p.Module.Main {
			required[p.Module.Path] = p.Module.Version
		}
	}
	for path, version := range required {
		main += fmt.Sprintln("require", modfile.AutoQuote(path), modfile.AutoQuote(version))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": w.overlay})
	if err != nil {
		return err
	}
	return plugins.Files{"go.work": work, "main/go.mod": main, "overlay.json": string(overlay)}.Write(w.scratch)
}

// isSubstituted reports whether a module is replaced by the version that the process
// holds. A vendor folder may have that very version, which then needs no fetching.
func (w *workspace) isSubstituted(path string) bool {
	h, isHeld := w.held[path]
	return isHeld && !w.isOwn(path) && (w.vendored[path] != h.source || w.withOurRequirements && !w.vendorsUs)
}

// addModule writes a module that is part of the workspace from the next [workspace.write] on.
func (w *workspace) addModule(path, goLine string, files plugins.Files) (dir string, err error) {
	dir = filepath.Join(w.scratch, fmt.Sprint("module", len(w.made)))
	w.made = append(w.made, dir)
	files["go.mod"] = "module " + modfile.AutoQuote(path) + "\n" + goLine
	return dir, files.Write(dir)
}

// command runs in the user's folder, so that messages name files as go build does.
func (w *workspace) command(flags ...string) plugins.Command {
	flags = append([]string{"-mod=readonly"}, flags...)
	if len(w.overlay) > 0 {
		flags = append(flags, "-overlay="+filepath.Join(w.scratch, "overlay.json"))
	}
	return plugins.Command{
		Dir: w.Dir, Env: []string{"GOWORK=" + filepath.Join(w.scratch, "go.work")}, Flags: flags,
		Scratch: filepath.Join(w.scratch, "tmp"), Progress: w.progress,
	}
}

func (w *workspace) progress(line string) {
	if strings.HasPrefix(line, generatedPrefix) {
		line = "linking"
	}
	if w.Progress != nil {
		w.Progress(strings.TrimPrefix(line, "go: "))
	}
}

// list runs go list, and decodes the JSON that it prints.
func list[T any](ctx context.Context, w *workspace, c plugins.Command, args ...string) (all []*T, err error) {
	text, err := w.tool.List(ctx, c, args...)
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		all = append(all, new(T))
		err = decoder.Decode(all[len(all)-1])
	}
	return all, err
}

func (w *workspace) listModules(ctx context.Context, patterns ...string) ([]*Module, error) {
	return list[Module](ctx, w, w.command(), append([]string{"-m", "-e", "-json"}, patterns...)...)
}

// ourFiles is the embedded source, without its tests.
var ourFiles = sync.OnceValue(func() plugins.Files {
	files := plugins.Files{}
	_ = fs.WalkDir(tfrepl.Source, ".", func(name string, entry fs.DirEntry, _ error) error { // it is in memory
		if !entry.IsDir() && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
			text, _ := tfrepl.Source.ReadFile(name)
			files[name] = string(text)
		}
		return nil
	})
	return files
})

var ourKey = sync.OnceValue(func() string { return ourFiles().Key() })

// ourSource returns a folder of the cache that holds the engine's own source.
func ourSource(withRequirements bool) (string, error) {
	return plugins.Fill(plugins.Key(ourKey(), fmt.Sprint(withRequirements)), func(entry, _ string) error {
		files := maps.Clone(ourFiles())
		if !withRequirements {
			files["go.mod"], _, _ = strings.Cut(files["go.mod"], "\nrequire")
		}
		return files.Write(entry)
	})
}

// A Module is what go list says of one.
type Module struct {
	Path, Version string
	Replace       *Module
	Main          bool // it is one of the workspace's own
	Dir           string
	GoVersion     string
	Error         *struct{ Err string }
}

// source returns what the module's files come from. A folder has no version.
func (m *Module) source() module.Version {
	from := cmp.Or(m.Replace, m)
	return module.Version{Path: from.Path, Version: from.Version}
}

// usersReplacement returns what the user's go.work or go.mod replaces a module by.
func (w *workspace) usersReplacement(m *Module) (module.Version, bool) {
	by := cmp.Or(w.usersReplaced[module.Version{Path: m.Path, Version: m.Version}], w.usersReplaced[module.Version{Path: m.Path}])
	return by, by.Path != ""
}
