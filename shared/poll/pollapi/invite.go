package pollapi

import (
	"context"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

const defaultInvitationLife = 7 * 24 * time.Hour

// Invitees is the voters to sign tokens for.
type Invitees struct {
	Voters    []string  `json:"voters" nullable:"false" minItems:"1" maxItems:"1000"`
	ExpiresAt time.Time `json:"expires_at,omitzero" required:"false" doc:"A week from now by default."`
}

// Invitations is a token for each voter, in the order asked.
type Invitations struct {
	Invitations []Invitation `json:"invitations" nullable:"false"`
	ExpiresAt   time.Time    `json:"expires_at"`
}

// Invitation is one voter's way into a poll.
type Invitation struct {
	Voter string `json:"voter"`
	Token string `json:"token"`
	Path  string `json:"path" doc:"The voting page with the token in its fragment, to put after the deployment's URL."`
}

// PagePath leads a voter to the voting page. A fragment is never sent to a
// server, so the token stays out of logs and referrers.
func PagePath(pollID, token string) string { return "/p/" + pollID + "#token=" + token }

type inviteParams struct {
	Target
	Body Invitees
}

func (a api) invite(ctx context.Context, in *inviteParams) (*web.Reply[Invitations], error) {
	reply := Invitations{ExpiresAt: in.Body.ExpiresAt}
	if now := a.polls.Now(); reply.ExpiresAt.IsZero() {
		reply.ExpiresAt = now.Add(defaultInvitationLife).UTC().Truncate(time.Second)
	} else if !reply.ExpiresAt.After(now) {
		return nil, fault.Invalidf("expires_at has passed; give a time in the future")
	}
	if err := a.polls.Exists(ctx, in.ID); err != nil {
		return nil, err
	}
	for i, given := range in.Body.Voters {
		voter, err := name.Voter(given)
		if err != nil {
			return nil, fault.Invalidf("voters[%d]: %v", i, err)
		}
		token, err := a.keys.Sign(voter, in.ID, reply.ExpiresAt)
		if err != nil {
			return nil, err
		}
		invitation := Invitation{Voter: voter, Token: token, Path: PagePath(in.ID, token)}
		reply.Invitations = append(reply.Invitations, invitation)
	}
	return &web.Reply[Invitations]{Body: reply}, nil
}
