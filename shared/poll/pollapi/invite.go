package pollapi

import (
	"context"
	"fmt"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const (
	defaultInvitationLife = 7 * 24 * time.Hour
	maxInvitationLife     = 400 * 24 * time.Hour
)

// Invitees is the voters to sign tokens for.
type Invitees struct {
	Voters    []string  `json:"voters" nullable:"false" minItems:"1" maxItems:"1000" doc:"The ids of those to invite."`
	ExpiresAt time.Time `json:"expires_at,omitzero" required:"false" doc:"A week from now by default, and 400 days at most."`
}

// Invitations is a token for each voter, in the order asked.
type Invitations struct {
	Invitations []Invitation `json:"invitations" nullable:"false" doc:"The tokens, in the order sent."`
	ExpiresAt   time.Time    `json:"expires_at" doc:"When the tokens stop working."`
}

// Invitation is one voter's way into a poll.
type Invitation struct {
	Voter string `json:"voter" doc:"The voter's id."`
	Token string `json:"token" doc:"A voter token for this poll."`
	Path  string `json:"path" doc:"The voting page with the token in its fragment, to put after the deployment's URL."`
}

type inviteParams struct {
	Target
	Body Invitees
}

func (a api) invite(ctx context.Context, in *inviteParams) (*web.Reply[Invitations], error) {
	reply := Invitations{ExpiresAt: in.Body.ExpiresAt}
	switch now := a.Polls.Now(); {
	case reply.ExpiresAt.IsZero():
		reply.ExpiresAt = now.Add(defaultInvitationLife).UTC().Truncate(time.Second)
	case !reply.ExpiresAt.After(now):
		return nil, fault.InvalidField("expires_at", "expires_at has passed; give a time in the future")
	case reply.ExpiresAt.After(now.Add(maxInvitationLife)):
		return nil, fault.InvalidField("expires_at", "an invitation lasts 400 days at most; give an earlier expires_at")
	}
	p, err := a.Polls.Find(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	for i, given := range in.Body.Voters {
		voter, err := name.Voter(given)
		if err != nil {
			return nil, fault.InvalidField(fmt.Sprintf("voters[%d]", i), "voters[%d]: %v", i, err)
		}
		claims := auth.Claims{Voter: voter, Poll: p.ID, Incarnation: p.TokenScope(), Expires: reply.ExpiresAt}
		token, err := a.keys.Sign(claims)
		if err != nil {
			return nil, err
		}
		// A fragment is never sent to a server, so the token stays out of logs and referrers.
		invitation := Invitation{Voter: voter, Token: token, Path: "/p/" + p.ID + "#token=" + token}
		reply.Invitations = append(reply.Invitations, invitation)
	}
	return &web.Reply[Invitations]{Body: reply}, nil
}
