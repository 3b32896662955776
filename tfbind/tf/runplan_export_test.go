package tf

// DescribePlans says of each plan of s how it is stopped.
func DescribePlans(s *Session) (kinds []string) {
	for _, p := range s.plans {
		switch {
		case p.waits:
			kinds = append(kinds, "watched")
		case len(p.fed) > len(p.askedFed):
			kinds = append(kinds, "guarded")
		default:
			kinds = append(kinds, "unguarded")
		}
	}
	return kinds
}

// AwaitAbandonedRuns returns once no run of s has a turn.
func AwaitAbandonedRuns(s *Session) {
	for range s.turns.all {
		flag := <-s.turns.free
		defer func() { s.turns.free <- flag }()
	}
}
