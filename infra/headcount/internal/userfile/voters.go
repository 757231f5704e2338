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
	// what parts it from the next. Google Contacts parts addresses with " ::: ".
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

type voterReader struct {
	listReader
	// spare names the further addresses of people who have several.
	spare omissions
}

// Voters reads voter ids from a bare list, or from a column of a table. Unless it is named, the column is voter, or
// else the one with mail addresses.
func Voters(file File, column string) (List, error) {
	v := &voterReader{listReader: listReader{noun: "voter", column: column, seen: map[string]string{}}}
	return parse(file, func(l *lines) (List, error) {
		if start := l.sample(sampleLines); len(start) > 0 && strings.EqualFold(start[0].text, "BEGIN:VCARD") {
			return List{}, errors.New("this is a vCard file; export the contacts as CSV")
		}
		t, found := findTable(l, sampleLines, func(t *table) bool { return v.namedColumns(t) != nil })
		if !found && column != "" {
			return List{}, fmt.Errorf("no header has a column %q", column)
		}
		if !found {
			t, found = findTable(l, sampleLines, isUnknownHeader)
		}
		if !found {
			v.readLines(l, v.addLine)
		} else if err := v.readTable(t); err != nil {
			return List{}, err
		}
		return v.result()
	})
}

func (v *voterReader) namedColumns(t *table) []int {
	if v.column != "" {
		return t.names.find(plain(v.column))
	}
	for _, tier := range voterColumns {
		if found := t.names.find(tier...); found != nil && !hasAt(t.header.cell(found[0])) {
			return found
		}
	}
	return nil
}

func hasAt(text string) bool { return strings.Contains(text, "@") }

func hasAddress(t *table, column int) func(row) bool {
	return func(r row) bool { return len(r.cells) <= len(t.names) && recipients(r.cell(column)) != nil }
}

// addressColumns returns the columns in which the first rows have mail addresses.
func addressColumns(t *table) []int {
	sample := t.sample()
	var found []int
	for column := range t.names {
		if slices.ContainsFunc(sample, hasAddress(t, column)) {
			found = append(found, column)
		}
	}
	return found
}

// isUnknownHeader knows a header in any language by what follows it: a column of addresses, or in a bare list nothing
// but addresses or nothing but numbers.
func isUnknownHeader(t *table) bool {
	named := t.names.matching(func(string) bool { return true })
	if hasAt(t.header.text) || len(named) == 0 || isRemark(t.header.line) {
		return false
	}
	if len(named) > 1 {
		sample := t.sample()
		return len(sample) > 0 && len(sample[0].cells) == len(t.names) && addressColumns(t) != nil
	}
	if named[0] != 0 || strings.ContainsAny(t.header.cells[0], separators) || !isFirstLine(t) {
		return false
	}
	if idHeader.MatchString(t.names[0]) {
		return true
	}
	sample := t.sample()
	isID := func(r row) bool { return isNumber(bare(r.line)) }
	return len(sample) > 0 && !strings.ContainsAny(t.names[0], "0123456789") &&
		(every(sample, hasAddress(t, 0)) || len(sample) > 1 && every(sample, isID))
}

func (v *voterReader) readTable(t *table) error {
	found, withAddresses := v.namedColumns(t), addressColumns(t)
	// A column that the user or its name calls the voters' may hold any ids. Otherwise it should hold addresses.
	holdsIDs := v.column != "" || t.names.find(voterColumns[0]...) != nil
	hasAddresses := func(column int) bool { return slices.Contains(withAddresses, column) }
	// Microsoft Forms fills its own Email column with "anonymous", and has the answers further right.
	if !holdsIDs && withAddresses != nil && !slices.ContainsFunc(found, hasAddresses) {
		found = withAddresses
	}
	if found == nil {
		found = []int{0}
	}
	column, err := v.chooseColumn(t, found, func(text string) bool { return withAddresses != nil && !hasAt(text) })
	if err != nil {
		return err
	}
	if len(t.names) > 1 && v.namedColumns(t) == nil {
		v.omitted.add("as the header", t.header.number, t.header.text)
	}
	for _, r := range t.above {
		// Sorting a sheet can move its header down among the rows.
		if len(r.cells) > 1 && len(r.cells) == len(t.names) && recipients(r.cell(column)) != nil {
			v.problems.addf(r.number, "this row has a voter but is above the header on line %d; move or remove it",
				t.header.number)
		}
	}
	wantsAddress := !holdsIDs && hasAddresses(column) && !idHeader.MatchString(t.names[column])
	isOwnColumn := slices.Contains(voterColumns[0], t.names[column])
	v.readColumn(t, column, func(at line, cell string) {
		if cell == "" && !isOwnColumn || wantsAddress && !hasAt(cell) {
			v.omitted.add("with no address", at.number, at.text)
			return
		}
		// A row is one person, however many addresses they have.
		addresses := v.split(at, cell)
		for i, address := range addresses {
			if i == 0 {
				v.add(at, address)
			} else if _, seen := v.seen[Person(address)]; !seen {
				v.seen[strings.Clone(Person(address))] = addresses[0]
				v.spare.add("", at.number, address)
			}
		}
	})
	return nil
}

// addLine takes a line of a bare list, which may have been pasted from a mail's recipients.
func (v *voterReader) addLine(at line, text string) {
	if recipients(text) != nil || !v.isTableRow(at, text) {
		for _, voter := range v.split(at, text) {
			v.add(at, voter)
		}
	}
}

// split returns the addresses in a text, or else the text itself as an id.
func (v *voterReader) split(at line, text string) []string {
	if addresses := recipients(text); addresses != nil {
		return addresses
	}
	if hasAt(text) && strings.ContainsAny(text, " <>,;") && mailAddress.MatchString(text) {
		v.problems.addf(at.number, "%.60q has an address among other text; leave the address alone, or put it in <>", text)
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

func (v *voterReader) add(at line, text string) {
	if voter, err := name.Voter(text); err != nil {
		v.problems.addf(at.number, "%v", err)
	} else {
		v.keep(at, voter, Person)
	}
}

func (v *voterReader) result() (List, error) {
	list, err := v.listReader.result()
	for _, spare := range v.spare {
		list.Notes = append(list.Notes, fmt.Sprintf("Took only the first address of each row, and left out %s: %s.",
			counted(spare.count, "other"), strings.Join(spare.examples, ", ")))
	}
	if err != nil {
		return List{}, err
	}
	return list, nil
}
