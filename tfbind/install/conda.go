package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const condaVersion = "2.19.1"

func condaClient() (path string, ok bool) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

func (in installer) createEnvironment(ctx context.Context, client, folder string, lock *os.File) error {
	name := filepath.Base(client)
	in.say("Fetching libtensorflow %s from conda-forge with %s; this happens once, and takes a minute or so.\n", condaVersion, name)
	cmd := exec.CommandContext(ctx, client, "create", "--yes", "--prefix", folder,
		"--quiet", "--override-channels", "--channel", "conda-forge", "libtensorflow="+condaVersion+"=cpu*")
	// If this process is killed, the client holds the lock until it stops writing.
	cmd.ExtraFiles = []*os.File{lock}
	cmd.WaitDelay = time.Second
	// On success the client advises activating the environment, which would mislead.
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s create: %w\n%s", name, err, bytes.TrimSpace(output))
	}
	return nil
}
