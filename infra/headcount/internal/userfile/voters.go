package userfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"headcount/shared/platform/name"
)

const addressPattern = `[^\s\p{Z}<>@,;:"]+@[^\s\p{Z}<>@,;:"]+\.[^\s\p{Z}<>@,;:"]+`

var (
	mailAddress = regexp.MustCompile(addressPattern)
	// recipient matches the first of a list as mail programs write one: an address, perhaps in <> after a name, and
	// what separates it from the next. Google Contacts has " ::: ".
	recipient = regexp.MustCompile(`^(?:(?:"[^"]*"|'[^']*'|[^<>@"])*<(?:mailto:)?(` + addressPattern + `)>|` +
		`(?:mailto:)?(` + addressPattern + `))(?:[\s\p{Z},;/]|:::)*`)

	// voterColumns is the names of the voters' column, with the likeliest first.
	voterColumns = [][]string{
		{"voter", "voterid"},
		{"email", "emailaddress"},
		{"email1value", "primaryemail", "emails", "emailaddresses", "emailadresse", "이메일", "이메일주소", "메일주소", "전자메일주소"},
	}
	// idHeader matches the plain names that head a file with only voters in it.
	idHeader = regexp.MustCompile(`^(?:(?:user|member|customer|account|employee|student|participant)s?` +
		`(?:ids?|no|number|name)|users|members?|voters|participants?|ids?|uid|uuid|names?|login|mail|address|` +
		`phone|phonenumber|아이디|이름|성명|학번|사번|회원|회원번호|회원id|전화번호)$`)
)

// Person is the same for two voter ids if they are one person: mail addresses that differ only in case. Other ids are
// exact.
func Person(voter string) string {
	if lower := strings.ToLower(voter); lower != voter && mailAddress.FindString(voter) == voter {
		return lower
	}
	return voter
}

// Voters reads voter ids from a bare list, or from a column of a table. Unless it is named, the column is voter, or
// else one with a name such as email.
func Voters(file File, column string) (List, error) {
	v := newListReader("voter", column, idHeader, func(header names) (found []int) {
		for i := 0; found == nil && i < len(voterColumns); i++ {
			found = header.find(voterColumns[i]...)
		}
		return found
	})
	return parse(file, func(l *lines) (List, error) {
		if start := l.sample(sampleLines); len(start) > 0 && strings.EqualFold(start[0].text, "BEGIN:VCARD") {
			return List{}, errors.New("this is a vCard file; export the contacts as CSV")
		}
		t, column, err := v.findColumn(l)
		if err != nil {
			return List{}, err
		}
		if t != nil {
			return v.readVoters(t, column)
		}
		// A line may have been pasted from a mail's recipients.
		v.readLines(l, func(at line, text string) {
			for _, voter := range v.split(at, text) {
				v.addVoter(at, voter)
			}
		})
		return v.result()
	})
}

func hasAt(text string) bool { return strings.Contains(text, "@") }

func (l *listReader) readVoters(t *table, column int) (List, error) {
	isOwnColumn := slices.Contains(voterColumns[0], t.names[column])
	// A column that the user or its name calls the voters' may hold any ids. One that is named for mail holds addresses.
	wantsAddress := l.column == "" && !isOwnColumn && !idHeader.MatchString(t.names[column])
	l.readColumn(t, column, func(r row, cell string) {
		if cell == "" && !isOwnColumn || wantsAddress && !hasAt(cell) {
			l.omitted.add("with no address or id", r.number, r.text)
			return
		}
		// A row is one person, however many addresses they have.
		addresses := l.split(r.line, cell)
		for i, address := range addresses {
			if i == 0 {
				l.addVoter(r.line, address)
			} else if _, seen := l.seen[Person(address)]; !seen {
				l.seen[strings.Clone(Person(address))] = addresses[0]
				l.omitted.add("but for the first address, as a row is one voter", r.number, address)
			}
		}
	})
	// Microsoft Forms fills its own Email column with "anonymous", and has the answers further right.
	if wantsAddress && len(l.items)+len(l.problems) == 0 && len(l.omitted) > 0 {
		return List{}, columnDoubt(t, t.names.named(), fmt.Sprintf("the column %.40q has no address", t.header.cell(column)))
	}
	return l.result()
}

// split returns the addresses in a text, or else the text itself as an id.
func (l *listReader) split(at line, text string) []string {
	if addresses := recipients(text); addresses != nil {
		return addresses
	}
	if hasAt(text) && strings.ContainsAny(text, " <>,;") && mailAddress.MatchString(text) {
		l.problems.addf(at.number, "%.60q has an address among other text; leave the address alone, or put it in <>", text)
		return nil
	}
	return []string{text}
}

// recipients returns nil unless the whole text is a list of addresses.
func recipients(text string) []string {
	var addresses []string
	for text = strings.TrimSpace(text); text != ""; {
		if !hasAt(text) {
			return nil
		}
		match := recipient.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		addresses, text = append(addresses, match[1]+match[2]), text[len(match[0]):]
	}
	return addresses
}

func (l *listReader) addVoter(at line, text string) {
	if voter, err := name.Voter(text); err != nil {
		l.problems.addf(at.number, "%v", err)
	} else {
		l.keep(at, voter, Person)
	}
}
