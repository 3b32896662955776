package source

import (
	"strconv"
	"strings"
)

// Unquoted returns a command's argument, which may be written as a Go string.
func Unquoted(argument string) string {
	if unquoted, err := strconv.Unquote(argument); err == nil {
		return unquoted
	}
	return argument
}

// Setting reads the arguments of %env: NAME=VALUE or NAME VALUE.
func Setting(args string) (name, value string, ok bool) {
	end := strings.IndexAny(args, "= \t")
	if end < 0 {
		return "", "", false
	}
	value = strings.TrimPrefix(strings.TrimSpace(args[end:]), "=")
	return args[:end], Unquoted(strings.TrimSpace(value)), true
}
