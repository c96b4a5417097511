package river

// A notice is what the listener was last told of a service.
type notice struct {
	news     news
	revision revision // zero unless the service is present
}

type news uint8

const (
	nothing news = iota
	removed
	added
	changed
	// These come out of turn.
	addedTwice
	removedUnadded
	changedUnadded
)

func (n notice) String() string {
	words := [...]string{"nothing", "removed", "added", "changed", "added twice", "removed with no added", "changed with no added"}
	return words[n.news] + n.revision.String()
}

func (n notice) present() bool { return n.news == added || n.news == changed || n.news == addedTwice }

func (n *notice) tellAdded(r revision) {
	if n.present() {
		*n = notice{addedTwice, r}
	} else {
		*n = notice{added, r}
	}
}

func (n *notice) tellChanged(r revision) {
	if n.present() {
		*n = notice{changed, r}
	} else {
		*n = notice{news: changedUnadded}
	}
}

func (n *notice) tellRemoved() {
	if n.present() {
		*n = notice{news: removed}
	} else {
		*n = notice{news: removedUnadded}
	}
}
