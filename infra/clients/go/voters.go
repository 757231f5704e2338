package client

import (
	"context"
	"iter"
	"time"
)

// maxUpload is the most voters or codes that one request takes.
const maxUpload = 1000

// BallotFilter narrows a list of ballots. An empty field lets all through.
type BallotFilter struct {
	Option string
	// State is seated or held.
	State string
}

// Ballots yields the ballots that have seats.
func (p Poll) Ballots(ctx context.Context, only BallotFilter) iter.Seq2[Ballot, error] {
	return list[Ballot](ctx, p.get("/ballots", query{"option": only.Option, "state": only.State}), "ballots", maxPageSize)
}

// Waitlist yields the ballots of those who wait, next in line first.
func (p Poll) Waitlist(ctx context.Context) iter.Seq2[Ballot, error] {
	return list[Ballot](ctx, p.get("/waitlist", nil), "ballots", maxPageSize)
}

// Attempt is what became of a voter.
type Attempt struct {
	Outcome   string     `json:"outcome"`
	ArrivedAt *time.Time `json:"arrived_at"`
}

// Attempt tells what became of a voter.
func (p Poll) Attempt(ctx context.Context, voter string) (Attempt, error) {
	return fetch[Attempt](ctx, p.get("/attempt", query{"voter": voter}))
}

// Revoke removes a voter's ballot in any status, and bars them from the poll.
func (p Poll) Revoke(ctx context.Context, voter string) error {
	return do(ctx, p.post("/revocations", query{"voter": voter}))
}

// Unbar lets a barred or erased voter come again.
func (p Poll) Unbar(ctx context.Context, voter string) error {
	return do(ctx, p.delete("/revocations", query{"voter": voter}))
}

// Erase forgets a voter, and keeps their seats and votes.
func (p Poll) Erase(ctx context.Context, voter string) error {
	return do(ctx, p.post("/erasures", query{"voter": voter}))
}

// Erase forgets a voter in every poll that the key may manage, and returns the ids of those that knew the voter.
func (c *Client) Erase(ctx context.Context, voter string) ([]string, error) {
	return Collect(list[string](ctx, c.root().post("/erasures", query{"voter": voter}), "polls", maxPageSize), 0)
}

// Link is one voter's way into a poll.
type Link struct {
	Voter     string    `json:"voter"`
	URL       string    `json:"link"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (p Poll) withURL(link Link) Link {
	link.URL = p.PageURL() + "#token=" + link.Token
	return link
}

// Invite yields a link for each of any number of voters, in the order asked. The links work for this poll alone, and
// for 400 days at most.
func (p Poll) Invite(ctx context.Context, voters []string, expires time.Time) iter.Seq2[Link, error] {
	type invitees struct {
		Voters    []string  `json:"voters"`
		ExpiresAt time.Time `json:"expires_at,omitzero"`
	}
	type invitations struct {
		Invitations []Link    `json:"invitations"`
		ExpiresAt   time.Time `json:"expires_at"`
	}
	return func(yield func(Link, error) bool) {
		for batch := range batches(voters, maxUpload, maxListBytes, encodedSize) {
			signed, err := fetch[invitations](ctx, withBody(p.post("/invitations", nil), invitees{batch, expires}))
			if err != nil {
				yield(Link{}, err)
				return
			}
			for _, link := range signed.Invitations {
				link.ExpiresAt = signed.ExpiresAt
				if !yield(p.withURL(link), nil) {
					return
				}
			}
		}
	}
}

// Guest makes a link for one new guest. A repeat may use up one more of this address's allowance.
func (p Poll) Guest(ctx context.Context) (Link, error) {
	link, err := fetch[Link](ctx, p.post("/guests", nil))
	if err != nil {
		return Link{}, err
	}
	return p.withURL(link), nil
}

// UploadedCode is a code, and the receipt that holds it, if one does.
type UploadedCode struct {
	Code    string  `json:"code"`
	Receipt *string `json:"receipt"`
}

// Codes yields every code.
func (p Poll) Codes(ctx context.Context) iter.Seq2[UploadedCode, error] {
	return list[UploadedCode](ctx, p.get("/codes", nil), "codes", maxPageSize)
}

// AddCodes uploads any number of codes. The poll ignores one that it has, so after a failure the same call finishes
// the job. sent, if set, hears the size of each batch that is stored.
func (p Poll) AddCodes(ctx context.Context, codes []string, sent func(n int)) error {
	// A poll counts its codes in one item, so batches that were sent together would only cancel each other.
	for batch := range batches(codes, maxUpload, maxListBytes, encodedSize) {
		if err := do(ctx, withBody(p.post("/codes", nil), map[string][]string{"codes": batch})); err != nil {
			return err
		}
		if sent != nil {
			sent(len(batch))
		}
	}
	return nil
}

// RemoveCode takes a code off offer. It fails with the code code_given if a receipt holds it.
func (p Poll) RemoveCode(ctx context.Context, code string) error {
	return do(ctx, p.delete("/codes", query{"code": code}))
}
