package tf

import (
	"fmt"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/loader"
)

var startRuntime = sync.OnceValues(func() (tfbind.Context, error) {
	if err := loader.Load(); err != nil {
		return tfbind.Context{}, err
	}
	ctx, err := tfbind.NewContext(Config{}.encode())
	if err != nil {
		return ctx, fmt.Errorf("starting TensorFlow: %w", err)
	}
	return ctx, nil
})

// Init loads libtensorflow and starts its runtime, or says why it cannot. The
// first use of the package does the same, and panics if it fails; call Init to
// get the error instead, or in a goroutine to load in the background.
func Init() error {
	_, err := startRuntime()
	return err
}

// Version returns the version of the loaded libtensorflow, such as "2.19.1".
func Version() string {
	eagerContext()
	return tfbind.Version()
}

func eagerContext() tfbind.Context {
	ctx, err := startRuntime()
	if err != nil {
		panic(wrapError("", err).with(ErrFailedPrecondition))
	}
	return ctx
}
