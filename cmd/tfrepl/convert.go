package main

import (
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

Without -o, or a second file in its place, the new file is named as the old one
and must not exist yet.`,
		flags: func(flags *flag.FlagSet) func([]string) error {
			output := flags.String("o", "", "write this `file`, in the format that its name tells")
			return func(args []string) error {
				if *output != "" {
					args = append(args, *output)
				}
				return convert(args)
			}
		},
	}
}

func convert(paths []string) error {
	if len(paths) != 1 && len(paths) != 2 {
		return usageError("want one notebook, and at most one file to write")
	}
	for _, path := range paths {
		if !ipynb.IsNotebook(path) {
			return usageError("%s is not named as a notebook is; want .ipynb or .md", path)
		}
	}
	from, to := paths[0], paths[len(paths)-1]
	nb, err := ipynb.Read(from)
	if err != nil {
		return unreadable(err)
	}
	if len(paths) == 1 {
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
