package client_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"headcount/infra/client"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/poll"
)

// surface lists the methods and fields of every type of ours that a program can reach from the client.
type surface struct {
	lines []string
	seen  map[reflect.Type]bool
}

var importPath = regexp.MustCompile(`headcount(/\w+)*/`)

func (s *surface) add(name string, t reflect.Type) {
	s.lines = append(s.lines, importPath.ReplaceAllString(fmt.Sprint(name, " ", t), ""))
	s.walk(t)
}

func (s *surface) walk(t reflect.Type) {
	if s.seen[t] || t.PkgPath() != "" && t.PkgPath() != "iter" && !strings.HasPrefix(t.PkgPath(), "headcount/") {
		return
	}
	s.seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		s.walk(t.Elem())
	case reflect.Func:
		for in := range t.Ins() {
			s.walk(in)
		}
		for out := range t.Outs() {
			s.walk(out)
		}
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				s.add(fmt.Sprint(t, ".", field.Name), field.Type)
			}
		}
	default:
	}
	for method := range t.Methods() {
		s.add(fmt.Sprint(t, ".", method.Name), method.Type)
	}
}

func clientSurface() []string {
	s := surface{seen: map[reflect.Type]bool{}}
	s.add("Dial", reflect.TypeOf(client.Dial))
	s.add("ParseURL", reflect.TypeOf(client.ParseURL))
	s.add("IsLoopback", reflect.TypeOf(client.IsLoopback))
	s.add("Code", reflect.TypeOf(client.Code))
	s.add("Collect", reflect.TypeOf(client.Collect[int]))
	s.lines = append(s.lines,
		fmt.Sprint("devices ", []counter.Device{counter.PC, counter.Mobile}),
		fmt.Sprint("outcomes ", []counter.Outcome{counter.Repeat, counter.Bot, counter.Prefetch, counter.KeyLimit}),
		fmt.Sprint("statuses ", []poll.Status{poll.Scheduled, poll.Open, poll.Full, poll.Closed}),
		fmt.Sprint("when full ", []poll.WhenFull{poll.CloseWhenFull, poll.StayOpen}),
	)
	return s.lines
}

func TestTheClientHasEveryFunctionAndFieldOfVersion1(t *testing.T) {
	testbed.KeepsAll(t, "testdata/version-1.txt", clientSurface())
}
