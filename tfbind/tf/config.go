package tf

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/internal/pb"
	"github.com/tfrepl/tfrepl/tfbind/internal/pb/field"
)

// Config holds the options of a session or a loaded model; see [Config.NewSession]
// and [Config.LoadModel]. The zero Config is the default.
type Config struct {
	// IntraOpThreads is how many threads one op may use. Zero is one for each core.
	IntraOpThreads int
	// InterOpThreads is how many ops may run at once. Zero is one for each core.
	InterOpThreads int
	// NoGPUMemoryGrowth reserves nearly all of a GPU's memory at the start, rather
	// than as it is needed. TensorFlow applies the first choice made in a process.
	NoGPUMemoryGrowth bool
	// NoSoftPlacement makes it an error when an op cannot run on the device that it
	// asks for, rather than running it on another.
	NoSoftPlacement bool
	// NoRewrites runs the ops as they were written, as the option [NoRewrites] does
	// for a traced function.
	NoRewrites bool
}

func (c Config) check() error {
	const most = 4096 // TensorFlow aborts if it cannot start a thread
	if min(c.IntraOpThreads, c.InterOpThreads) < 0 || max(c.IntraOpThreads, c.InterOpThreads) > most {
		return fmt.Errorf("got %d and %d threads, want from 0 to %d", c.IntraOpThreads, c.InterOpThreads, most)
	}
	return nil
}

// encode returns c as a ConfigProto.
func (c Config) encode() pb.Message {
	m := pb.New().PutInt(field.ConfigProtoIntraOpParallelismThreads, c.IntraOpThreads).
		PutInt(field.ConfigProtoInterOpParallelismThreads, c.InterOpThreads).
		PutBool(field.ConfigProtoUsePerSessionThreads, c.InterOpThreads != 0).
		Put(field.ConfigProtoGPUOptions, pb.New().PutBool(field.GPUOptionsAllowGrowth, !c.NoGPUMemoryGrowth)).
		PutBool(field.ConfigProtoAllowSoftPlacement, !c.NoSoftPlacement)
	if c.NoRewrites {
		// Calls are still inlined, however small the graph, or each would be rewritten by itself.
		rewrites := pb.New().PutString(field.RewriterConfigOptimizers, "function").PutInt(field.RewriterConfigMinGraphNodes, -1)
		m = m.Put(field.ConfigProtoGraphOptions, pb.New().Put(field.GraphOptionsRewriteOptions, rewrites))
	}
	return m
}
