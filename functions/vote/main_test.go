package main

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/infra/test/template"
	"headcount/shared/app/host"
	"headcount/shared/app/vote"
	"headcount/shared/platform/config"
)

func TestTheTemplateGivesTheFunctionJustTheVariablesThatItReads(t *testing.T) {
	template.CheckSettings(t, "VoteFunction", func(env config.Env) error {
		_, err := vote.Open(host.New(env, aws.Config{}))
		return err
	})
}

func TestTheGatewaySendsTheFunctionJustTheRoutesThatItServes(t *testing.T) {
	server, err := vote.Open(host.New(template.Settings(t, "VoteFunction"), aws.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	template.CheckRoutes(t, "VoteFunction", server.Patterns())
}
