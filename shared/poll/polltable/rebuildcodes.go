package polltable

import "headcount/shared/platform/dynamo"

// codeFacts is what a poll's codes add up to, once they agree with its ballots.
type codeFacts struct {
	codes, given int
	// strays holds the first few codes that went to a receipt of which no item knows.
	strays []storedCode
}

// repairCodes gives each code that a ballot holds to that receipt, and puts each free one on one shelf.
func (r *rebuild) repairCodes() {
	// shelved holds the codes that are on a shelf: true for those that belong there.
	shelved := map[digest]bool{}
	r.each(ShelfItems, func(item dynamo.Item) error {
		code, err := decodeFreeCode(item)
		shelved[digestOf(code.Text)] = false
		return err
	})
	r.each(CodeItems, func(item dynamo.Item) error {
		stored, err := codeKind.Decode(item)
		if err != nil {
			return err
		}
		_, onShelf := shelved[digestOf(stored.Code)]
		had, receipt := "", r.receiptOf(stored, onShelf)
		if stored.Receipt != nil {
			had = *stored.Receipt
		}
		if receipt != had {
			r.putCode(stored.Code, receipt)
		}
		switch {
		case receipt != "":
			r.given++
		case onShelf:
			shelved[digestOf(stored.Code)] = true
		default:
			r.write(shelve(r.Poll, stored.Code, r.codes))
		}
		r.codes++
		delete(r.holders, stored.Code)
		return nil
	})
	for code, receipt := range r.holders {
		r.putCode(code, receipt)
		r.codes, r.given = r.codes+1, r.given+1
	}
	r.each(ShelfItems, func(item dynamo.Item) error {
		code, err := decodeFreeCode(item)
		if err == nil && !shelved[digestOf(code.Text)] {
			r.remove(item.Key())
		}
		shelved[digestOf(code.Text)] = false
		return err
	})
}

// receiptOf says who has a code, or nobody. A ballot that ends forgets its code, and a voter who comes again forgets
// their receipt, so a code that no ballot holds is offered again only on proof that its claim was cut short.
func (r *rebuild) receiptOf(stored storedCode, onShelf bool) string {
	if holder, held := r.holders[stored.Code]; held || stored.Receipt == nil {
		return holder
	}
	switch fate := r.receipts[digestOf(*stored.Receipt)]; {
	case fate >= liveReceipt, fate == unknownReceipt && onShelf:
		return ""
	case fate == unknownReceipt && len(r.strays) < 2:
		r.strays = append(r.strays, stored)
	}
	return *stored.Receipt
}

func (r *rebuild) putCode(code, receipt string) {
	stored := storedCode{Code: code}
	if receipt != "" {
		stored.Receipt = &receipt
	}
	r.write(dynamo.Write{Key: codeKey(r.Poll, code), Put: codeKind.Encode(stored)})
}
