package tf

// Rules maps each op that has a rule to whether that takes complex operands.
func Rules() map[string]bool {
	ops := map[string]bool{}
	for op, r := range rules() {
		ops[op] = r.traits&(anyDType|analytic) != 0
	}
	return ops
}

// WaitingOps lists the ops that are known by name to block.
func WaitingOps() []string { return waitingOps() }
