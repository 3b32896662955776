package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// bareMachine hides every library and conda client, and returns the cache folder.
func bareMachine(t *testing.T) string {
	for _, name := range []string{libraryVariable, offlineVariable, "CONDA_PREFIX", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	cache, err := cacheFolder()
	must(t, err)
	return cache
}

func noFolders() []string { return nil }

func placeLibrary(t *testing.T, folder string) string {
	must(t, os.MkdirAll(folder, 0o755))
	path := filepath.Join(folder, libraryNames()[0])
	must(t, os.WriteFile(path, nil, 0o644))
	return path
}

// served returns an installer whose archive, laid out like TensorFlow's, is
// sent by a loopback server.
func served(t *testing.T, send func(w http.ResponseWriter, body []byte)) installer {
	var body bytes.Buffer
	zip := gzip.NewWriter(&body)
	entries := tar.NewWriter(zip)
	must(t, entries.WriteHeader(&tar.Header{Name: "./lib/" + libraryNames()[0], Typeflag: tar.TypeSymlink, Linkname: "versioned"}))
	must(t, entries.WriteHeader(&tar.Header{Name: "./lib/versioned", Mode: 0o555, Size: 4}))
	_, err := entries.Write([]byte("code"))
	must(t, errors.Join(err, entries.Close(), zip.Close()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, body.Bytes()) }))
	t.Cleanup(server.Close)
	return installer{noFolders, archive{server.URL, fmt.Sprintf("%x", sha256.Sum256(body.Bytes()))}, nil}
}

func sendWhole(w http.ResponseWriter, body []byte) { _, _ = w.Write(body) }

func wantAttempts(t *testing.T, cache string, want int) {
	t.Helper()
	if got, _ := filepath.Glob(filepath.Join(cache, attemptPrefix+"*")); len(got) != want {
		t.Errorf("the cache holds %v, want %d folders", got, want)
	}
}

func TestFindPrefersEarlierPlaces(t *testing.T) {
	cache, system, conda := bareMachine(t), t.TempDir(), t.TempDir()
	folders := func() []string { return []string{system} }
	_, err := find(folders)
	wantError(t, err, "tfrepl setup", libraryVariable)
	t.Setenv("CONDA_PREFIX", conda)
	for _, place := range []struct {
		origin Origin
		folder string
	}{{FromSystem, system}, {FromConda, conda + "/lib"}, {FromCache, cache + "/libtensorflow/lib"}, {FromVariable, t.TempDir()}} {
		want := Library{placeLibrary(t, place.folder), place.origin}
		if place.origin == FromVariable {
			t.Setenv(libraryVariable, want.Path)
		}
		if got, err := find(folders); got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestSettingsThatForbidFetching(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{offlineVariable, "1", "forbids"},
		{libraryVariable, filepath.Join(t.TempDir(), "absent.so"), "absent.so"},
		{libraryVariable, t.TempDir(), "folder"},
	} {
		bareMachine(t)
		t.Setenv(c.variable, c.value)
		_, err := served(t, func(http.ResponseWriter, []byte) { t.Error("fetched") }).ensure(t.Context())
		wantError(t, err, c.variable, c.want, "tfrepl setup")
	}
}

func TestConcurrentInstallsFetchOnceAndClearAKilledOne(t *testing.T) {
	cache := bareMachine(t)
	placeLibrary(t, filepath.Join(cache, attemptPrefix+"killed", "lib"))
	var requests atomic.Int32
	in := served(t, func(w http.ResponseWriter, body []byte) { requests.Add(1); sendWhole(w, body) })
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			library, err := in.ensure(t.Context())
			if content, _ := os.ReadFile(library.Path); string(content) != "code" || library.Origin != FromCache {
				t.Errorf("got %v holding %q, error %v", library, content, err)
			}
		})
	}
	group.Wait()
	if requests.Load() != 1 {
		t.Errorf("fetched %d times", requests.Load())
	}
	wantAttempts(t, cache, 1)
}

func TestFetchReplacesOnlyWithAWholeLibrary(t *testing.T) {
	cache := bareMachine(t)
	old := placeLibrary(t, filepath.Join(cache, attemptPrefix+"old", "lib"))
	must(t, os.Symlink(attemptPrefix+"old", filepath.Join(cache, currentLink)))

	_, err := served(t, func(w http.ResponseWriter, body []byte) { sendWhole(w, body[1:]) }).obtain(t.Context(), true)
	wantError(t, err, "SHA-256")
	t.Setenv(offlineVariable, "1")
	_, err = served(t, sendWhole).obtain(t.Context(), true)
	wantError(t, err, offlineVariable)
	if _, ok := cachedLibrary(); !ok {
		t.Fatalf("%s is gone", old)
	}

	t.Setenv(offlineVariable, "")
	library, err := served(t, sendWhole).obtain(t.Context(), true)
	if content, _ := os.ReadFile(library.Path); string(content) != "code" {
		t.Errorf("got %v holding %q, error %v", library, content, err)
	}
	wantAttempts(t, cache, 1)
}

func TestProgressOnlyWhenFetching(t *testing.T) {
	bareMachine(t)
	in := served(t, sendWhole)
	for _, fetches := range []bool{true, false} {
		var progress strings.Builder
		in.progress = &progress
		_, err := in.ensure(t.Context())
		must(t, err)
		if got := progress.String(); strings.Contains(got, " MB") != fetches || (got != "") != fetches {
			t.Errorf("fetching is %v, and progress is %q", fetches, got)
		}
	}
}

func TestFailedDownloadLeavesNothing(t *testing.T) {
	var cancel context.CancelFunc
	for want, send := range map[string]func(http.ResponseWriter, []byte){
		"SHA-256":  func(w http.ResponseWriter, body []byte) { sendWhole(w, body[1:]) },
		"404":      func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusNotFound) },
		"canceled": func(http.ResponseWriter, []byte) { cancel() },
		"unexpected EOF": func(w http.ResponseWriter, body []byte) {
			w.Header().Set("Content-Length", "5000")
			sendWhole(w, body)
		},
	} {
		cache := bareMachine(t)
		var ctx context.Context
		ctx, cancel = context.WithCancel(t.Context())
		_, err := served(t, send).ensure(ctx)
		cancel()
		wantError(t, err, want, "tfrepl setup")
		wantAttempts(t, cache, 0)
	}
}

// placeCondaClient puts on PATH a client that saves its arguments as the library.
func placeCondaClient(t *testing.T, status int) {
	script := fmt.Sprintf("#!/bin/sh\n/bin/mkdir -p \"$4/lib\"\necho \"$@\" > \"$4/lib/%s\"\necho chatter\nexit %d\n", libraryNames()[0], status)
	must(t, os.WriteFile(filepath.Join(os.Getenv("PATH"), "mamba"), []byte(script), 0o755))
}

func TestCondaClientIsPreferred(t *testing.T) {
	bareMachine(t)
	placeCondaClient(t, 0)
	var progress strings.Builder
	in := served(t, func(http.ResponseWriter, []byte) { t.Error("fetched the archive") })
	in.progress = &progress
	library, err := in.ensure(t.Context())
	must(t, err)
	if args, _ := os.ReadFile(library.Path); !strings.Contains(string(args), "conda-forge libtensorflow=2.19.1=cpu*") {
		t.Errorf("the client's arguments were %q", args)
	}
	if strings.Contains(progress.String(), "chatter") {
		t.Errorf("the client's output was shown: %s", &progress)
	}
}

func TestArchiveStandsInForAFailedCondaClient(t *testing.T) {
	cache := bareMachine(t)
	placeCondaClient(t, 3)
	_, err := served(t, func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusNotFound) }).ensure(t.Context())
	wantError(t, err, "mamba create: exit status 3", "chatter", "404")
	wantAttempts(t, cache, 0)

	library, err := served(t, sendWhole).ensure(t.Context())
	must(t, err)
	if content, _ := os.ReadFile(library.Path); string(content) != "code" {
		t.Errorf("the library is %q, not the archive's", content)
	}
}
