package counter

import "context"

// VisitAll counts the backend's visits, which have one Request and no Visitor, and returns the live count for each.
// After an error some may have been counted. A repeat with the same Request counts the rest, since each counter
// remembers the Request for itself.
func (s *Service) VisitAll(ctx context.Context, visits []Visit) ([]Count, error) {
	live := make(map[ID]Count, len(visits))
	pending, at := combine(visits), s.moment()
	for attempt := 1; len(pending) > 0; attempt++ {
		results, err := s.Cache.Count(ctx, at, pending...)
		if err != nil {
			return nil, err
		}
		var left []Visit
		var cold, stale []ID
		for i, result := range results {
			switch visit := pending[i]; result.Outcome {
			case Cold:
				left, cold = append(left, visit), append(cold, visit.ID)
			case Stale:
				left, stale = append(left, visit), append(stale, visit.ID)
			default:
				live[visit.ID] = result.Count
			}
		}
		if len(left) > 0 && attempt == seedAttempts {
			return nil, errEvicted
		}
		if err := s.seed(ctx, at, cold, stale); err != nil {
			return nil, err
		}
		pending, at.Trusting = left, true
	}
	counts := make([]Count, len(visits))
	for i, visit := range visits {
		counts[i] = live[visit.ID]
	}
	return counts, nil
}

// combine adds up the visits to each counter.
func combine(visits []Visit) []Visit {
	combined, places := make([]Visit, 0, len(visits)), make(map[ID]int, len(visits))
	for _, visit := range visits {
		if place, seen := places[visit.ID]; seen {
			combined[place].By = combined[place].By.Plus(visit.By)
		} else {
			places[visit.ID], combined = len(combined), append(combined, visit)
		}
	}
	return combined
}
