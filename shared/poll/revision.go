package poll

import (
	"strings"
	"time"

	"headcount/shared/platform/random"
)

const (
	writeIDChars   = 10
	revisionWrites = 5
)

// Revision is the ids of an item's last few writes, newest first. It never recurs, so a write that was planned against
// an older item cannot apply to a newer one. It also shows a request whose reply was lost that its write did commit,
// even if others have written since.
type Revision string

// Stamp is the time and the random id of one write.
type Stamp struct {
	At time.Time
	ID string
}

// NewStamp gives the time as it is stored and shown.
func NewStamp(now time.Time, source random.Source) Stamp {
	return Stamp{At: Instant(now), ID: source.Text()[:writeIDChars]}
}

// Instant is a time as it is stored and shown.
func Instant(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// After is the revision that a write leaves.
func (r Revision) After(write Stamp) Revision {
	return Revision(write.ID) + r[:min(len(r), (revisionWrites-1)*writeIDChars)]
}

// Follows is true if the write that left an earlier revision is among this one's.
func (r Revision) Follows(earlier Revision) bool {
	return strings.Contains(string(r), string(earlier[:writeIDChars]))
}
