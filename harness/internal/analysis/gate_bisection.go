package analysis

// A Commit is one commit of the history that bisect searches.
type Commit struct {
	Hash, Subject string
	SkipReason    string // why it cannot be measured, if that is known
}

// A Bisection names the commits that made one cell slower.
type Bisection struct {
	// Ends compares the bad revision with the good one. Unless its verdict is
	// Regression, the other fields are zero.
	Ends Comparison
	// Total is the regression of Ends that was searched for.
	Total Change
	// Commits is one commit, or a range in which none could be singled out, oldest first.
	Commits []Commit
	// Step compares the last of Commits with the parent of the first.
	Step           Change
	Notes          []string
	ProfileCommand string
}
