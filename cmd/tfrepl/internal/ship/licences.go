package ship

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A condaPackage is a record of an environment's conda-meta folder.
type condaPackage struct {
	Name, Version, License string
	Files                  []string
	Unpacked               string `json:"extracted_package_dir"`
}

var licenceName = regexp.MustCompile(`(?i)licen[cs]e|copying`)

// writeLicences gives each package that a file came from a folder.
func writeLicences(into, library string, own, system []string) (unlicensed []string, err error) {
	prefix := filepath.Dir(filepath.Dir(library))
	readme := "Written by tfrepl setup --into.\n\n"
	files := []string{"licenses/README", "lib/" + mainName}
	for _, path := range own {
		files = append(files, "lib/"+filepath.Base(path))
	}
	for _, path := range system {
		files = append(files, "system"+path)
	}
	add := func(name, description string, texts map[string]string) {
		readme += name + ": " + description + "\n"
		for short, path := range texts {
			files = append(files, filepath.Join("licenses", name, short))
			err = errors.Join(err, copyFile(path, filepath.Join(into, name, short), 0o644))
		}
		if len(texts) == 0 {
			unlicensed = append(unlicensed, name)
		}
	}
	records, _ := filepath.Glob(filepath.Join(prefix, "conda-meta", "*.json"))
	shipped := append(slices.Clone(own), library)
	for _, record := range records {
		var p condaPackage
		text, readErr := os.ReadFile(record)
		err = errors.Join(err, readErr, json.Unmarshal(text, &p))
		if slices.ContainsFunc(p.Files, func(name string) bool { return slices.Contains(shipped, filepath.Join(prefix, name)) }) {
			add(p.Name, fmt.Sprintf("version %s, under %s", p.Version, p.License), p.licences(prefix))
		}
	}
	if len(records) == 0 { // TensorFlow's own archive has them at its top
		texts := map[string]string{}
		for _, name := range []string{"LICENSE", "THIRD_PARTY_TF_C_LICENSES"} {
			if _, err := os.Stat(filepath.Join(prefix, name)); err == nil {
				texts[name] = filepath.Join(prefix, name)
			}
		}
		add("libtensorflow", "under Apache-2.0", texts)
	}
	var owners []string
	for _, path := range system {
		name := debianPackage(path)
		if slices.Contains(owners, name) {
			continue
		}
		owners = append(owners, name)
		texts, copyright := map[string]string{}, filepath.Join("/usr/share/doc", name, "copyright")
		if _, err := os.Stat(copyright); err == nil {
			texts["copyright"] = copyright
		}
		add(name, "of the system, in the folder system", texts)
	}
	slices.Sort(files)
	readme += "\nIt wrote these files, and will replace no others:\n\n" + strings.Join(files, "\n") + "\n"
	return unlicensed, errors.Join(err, os.WriteFile(filepath.Join(into, "README"), []byte(readme), 0o644))
}

// licences finds those that the package installs, and those that conda keeps in its
// cache. The result is by the name to give each.
func (p condaPackage) licences(prefix string) map[string]string {
	texts := map[string]string{}
	for _, name := range p.Files {
		if licenceName.MatchString(name) && !strings.HasPrefix(name, "include/") {
			texts[filepath.Base(name)] = filepath.Join(prefix, name)
		}
	}
	cached := filepath.Join(p.Unpacked, "info", "licenses")
	_ = fs.WalkDir(os.DirFS(cached), ".", func(name string, entry fs.DirEntry, err error) error { // the cache may have been cleaned
		if err == nil && !entry.IsDir() {
			texts[name] = filepath.Join(cached, name)
		}
		return nil
	})
	return texts
}

// debianPackage returns the package that a system's file is of, or failing that its name.
func debianPackage(path string) string {
	// The pattern matches it whether or not /lib is a link into /usr.
	owner, err := exec.Command("dpkg-query", "--search", "*"+strings.TrimPrefix(path, "/usr")).Output()
	if err != nil {
		return filepath.Base(path)
	}
	lines := strings.Split(strings.TrimSpace(string(owner)), "\n") // any diversions come first
	name, _, _ := strings.Cut(lines[len(lines)-1], ":")
	return name
}
