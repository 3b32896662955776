package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfrepl/tfrepl/kernel/ipynb"
)

func init() {
	commands["convert"] = command{
		usage:   []string{"convert FILE.ipynb [-o FILE.md]", "convert FILE.md [-o FILE.ipynb]"},
		summary: "turn a notebook into Markdown, or back",
		help: `
Writes the notebook in the other format, and runs none of it. The Markdown is
jupytext's, with the text of each cell's outputs in an output fence. Pictures and
attachments have no place in it.

Without -o, the new file is named as the old one and must not exist yet.`,
		flags: func(flags *flag.FlagSet) func([]string) error {
			output := flags.String("o", "", "write this `file`, in the format that its name tells")
			return func(args []string) error {
				if len(args) != 1 {
					return usageError("want one notebook; -o names the file to write")
				}
				return convert(args[0], *output)
			}
		},
	}
}

// convert chooses the name to write if to is empty.
func convert(from, to string) error {
	for _, path := range []string{from, cmp.Or(to, from)} {
		if !ipynb.IsNotebook(path) {
			return usageError("%s is not named as a notebook is; want .ipynb or .md", path)
		}
	}
	nb, err := ipynb.Read(from)
	if err != nil {
		return unreadable(err)
	}
	if to == "" {
		extension := ".md"
		if ipynb.IsMarkdown(from) {
			extension = ".ipynb"
		}
		to = strings.TrimSuffix(from, filepath.Ext(from)) + extension
		if _, err := os.Lstat(to); err == nil {
			return unreadable(fmt.Errorf("%s exists; -o %[1]s replaces it", to))
		}
	}
	if err := nb.Write(to); err != nil {
		return unreadable(err)
	}
	fmt.Println("wrote", to)
	return nil
}
