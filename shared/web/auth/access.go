package auth

import (
	"slices"
	"strings"

	"headcount/shared/platform/fault"
)

// Scope is a right that a scoped key can be given.
type Scope string

// The scopes.
const (
	CountersCount  Scope = "counters:count"
	CountersRead   Scope = "counters:read"
	CountersManage Scope = "counters:manage"
	PollsVote      Scope = "polls:vote"
	PollsRead      Scope = "polls:read"
	PollsManage    Scope = "polls:manage"
)

// Grant is which scoped key a caller holds, and what it may do.
type Grant struct {
	ID     string   `json:"id" doc:"Names the key in the audit log, and for revoking it. It is no secret."`
	Name   string   `json:"name" doc:"Whose key it is."`
	Scopes []Scope  `json:"scopes" nullable:"false" doc:"What it may do."`
	Groups []string `json:"groups" nullable:"false" doc:"Ids, or prefixes that end in *. A lone * means all."`
	Polls  []string `json:"polls" nullable:"false" doc:"Ids, or prefixes that end in *. A lone * means all."`
}

// Caller is the holder of the key.
func (g *Grant) Caller() Caller { return Caller{Backend: true, KeyID: g.ID, Grant: g} }

// Resource is the kind of thing that an action is done to.
type Resource int

// The kinds of resource.
const (
	Deployment Resource = iota
	Group
	Poll
)

// Action is something that a caller asks to do, with who may do it. The main key may do everything.
type Action struct {
	Resource Resource
	// Scopes lets in a scoped key that has one of them and reaches the resource. AnyKey lets in every key.
	Scopes []Scope
	AnyKey bool
	// Voters lets in a voter token for the poll.
	Voters bool
	// Public lets in callers without a key, if the resource is public.
	Public bool
}

// Every route names one of these actions, so this is the whole policy.
var (
	CountVisits = Action{Resource: Group, Scopes: []Scope{CountersCount, CountersManage}, Public: true}
	ReadCounts  = Action{Resource: Group, Scopes: []Scope{CountersCount, CountersRead, CountersManage}, Public: true}
	ReadHistory = Action{Resource: Group, Scopes: []Scope{CountersRead, CountersManage}, Public: true}
	ListCounts  = Action{Resource: Group, Scopes: []Scope{CountersRead, CountersManage}}
	EditCounts  = Action{Resource: Group, Scopes: []Scope{CountersManage}}

	ReadPoll    = Action{Resource: Poll, Scopes: []Scope{PollsVote, PollsRead, PollsManage}, Voters: true, Public: true}
	JoinAsGuest = Action{Resource: Poll, Scopes: []Scope{PollsVote, PollsManage}, Voters: true, Public: true}
	ReadBallot  = Action{Resource: Poll, Scopes: []Scope{PollsVote, PollsRead, PollsManage}, Voters: true}
	CastBallot  = Action{Resource: Poll, Scopes: []Scope{PollsVote, PollsManage}, Voters: true}
	SettleSeat  = Action{Resource: Poll, Scopes: []Scope{PollsVote, PollsManage}}
	ListBallots = Action{Resource: Poll, Scopes: []Scope{PollsRead, PollsManage}}
	ManagePoll  = Action{Resource: Poll, Scopes: []Scope{PollsManage}}

	ReadPublic = Action{Resource: Deployment, AnyKey: true, Public: true}
	ReadStatus = Action{Resource: Deployment, AnyKey: true}
	Operate    = Action{Resource: Deployment}
)

// May is true if the caller's own credentials allow an action on the group or poll with this id. An empty id asks
// about a list, which the caller may then see as far as May is true of its entries.
func (c Caller) May(action Action, id string) bool {
	switch {
	case !c.Backend:
		return action.Voters && c.Voter != "" && (c.Poll == AnyPoll || c.Poll == id)
	case c.Grant == nil || action.AnyKey:
		return true
	}
	inScope := slices.ContainsFunc(action.Scopes, func(s Scope) bool { return slices.Contains(c.Grant.Scopes, s) })
	return inScope && (id == "" || c.Grant.reaches(action.Resource, id))
}

func (g *Grant) reaches(resource Resource, id string) bool {
	patterns := g.Polls
	if resource == Group {
		patterns = g.Groups
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return pattern == id || wild && strings.HasPrefix(id, prefix)
	})
}

// Authorize is the one place where access is decided. isPublic is asked last, since it may read the table.
//
// A key without permission is refused even on a public resource. To treat it as anonymous would count a backend's
// visits by the rules for browsers, and say nothing.
func (c Caller) Authorize(action Action, id string, isPublic func() (bool, error)) error {
	if c.May(action, id) {
		return nil
	}
	if action.Public && !c.Backend {
		if public, err := isPublic(); public || err != nil {
			return err
		}
	}
	if c.Grant != nil && c.May(action, "") {
		kind := map[Resource]string{Group: "group", Poll: "poll"}[action.Resource]
		return forbidden("this key lacks permission for that " + kind + "; use a key whose " + kind + "s include it")
	}
	return c.Deny(action.needs(c))
}

// needs says which credentials would do.
func (a Action) needs(c Caller) string {
	switch {
	case c.Backend && len(a.Scopes) == 0:
		return "the main API key"
	case c.Backend:
		return "a key with the scope " + string(a.Scopes[0])
	case a.Public && a.Resource == Group:
		return "the API key, as the group is not in HEADCOUNT_PUBLIC_GROUPS"
	case a.Public && a.Voters:
		return "the API key or a voter token for this poll, as it is not public"
	case a.Voters:
		return "the API key or a voter token for this poll"
	}
	return "the API key"
}

// Deny refuses a caller something that needs the given credentials.
func (c Caller) Deny(needs string) error {
	credentials := "voter token"
	switch {
	case c.Backend:
		credentials = "key"
	case c.Voter == "":
		return unauthenticated("this needs " + needs + "; send it as Authorization: Bearer")
	}
	return forbidden("this " + credentials + " lacks permission for that; use " + needs)
}

func forbidden(detail string) error {
	return &fault.Refusal{Kind: fault.Forbidden, Code: "forbidden", Detail: detail}
}
