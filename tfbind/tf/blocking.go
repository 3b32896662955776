package tf

import (
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// waitingOps can wait or loop without end, although they take no timeout.
var waitingOps = sync.OnceValue(func() []string {
	return strings.Fields(`While StatelessWhile LoopCond Batch Unbatch BatchFunction Recv _Recv _HostRecv MutexLock
		IteratorGetNext IteratorGetNextSync IteratorGetNextAsOptional MultiDeviceIteratorGetNextFromShard
		ReduceDataset DatasetToSingleElement DatasetToTFRecord QueueClose QueueCloseV2 BarrierInsertMany BarrierClose
		ReaderRead ReaderReadV2 ReaderReadUpTo ReaderReadUpToV2
		Stage Unstage StagePeek MapStage MapPeek MapUnstage MapUnstageNoKey
		OrderedMapStage OrderedMapPeek OrderedMapUnstage OrderedMapUnstageNoKey
		AccumulatorTakeGradient ResourceAccumulatorTakeGradient SparseAccumulatorTakeGradient`)
})

// mayBlock reports whether an op can wait for another, or loop, without end. Those
// of queues, barriers and collectives say so themselves, by having a timeout.
func mayBlock(def *opdef.Op) bool {
	return def.Stateful && (def.Attr("timeout_ms") != nil || def.Attr("timeout_seconds") != nil) || slices.Contains(waitingOps(), def.Name)
}
