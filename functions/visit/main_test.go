package main

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/infra/test/template"
	"headcount/shared/app/host"
	"headcount/shared/app/visit"
	"headcount/shared/platform/config"
)

func TestTheTemplateGivesTheFunctionJustTheVariablesThatItReads(t *testing.T) {
	template.CheckSettings(t, "VisitFunction", func(env config.Env) error {
		_, err := visit.Open(t.Context(), host.New(env, aws.Config{}))
		return err
	})
}

func TestTheGatewaySendsTheFunctionJustTheRoutesThatItServes(t *testing.T) {
	server, err := visit.Open(t.Context(), host.New(template.Settings(t, "VisitFunction"), aws.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	template.CheckRoutes(t, "VisitFunction", server.Patterns())
}
