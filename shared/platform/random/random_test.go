package random

import (
	"fmt"
	"testing"
	"time"
)

func TestOnlyTheSameSeedRepeatsTheChoices(t *testing.T) {
	choices := func(s Source) string {
		return fmt.Sprint(s.IntN(1000), s.Duration(time.Hour), s.Duration(0), s.Text(), Shuffled(s, []int{1, 2, 3, 4}))
	}
	distinct := map[string]bool{}
	for _, source := range []Source{Seeded(1), Seeded(1), Seeded(2), {}, {}} {
		distinct[choices(source)] = true
	}
	if len(distinct) != 4 {
		t.Errorf("five sources, of which two have one seed, made these choices: %v", distinct)
	}
}

func TestAShuffleReachesEveryOrderAndLeavesItsInput(t *testing.T) {
	source, list, orders := Seeded(1), []int{1, 2, 3}, map[string]int{}
	for range 100 {
		orders[fmt.Sprint(Shuffled(source, list))]++
	}
	if len(orders) != 6 || fmt.Sprint(list) != "[1 2 3]" {
		t.Errorf("%v was shuffled to %v", list, orders)
	}
}
