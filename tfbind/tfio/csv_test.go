package tfio

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func tableOf(t *testing.T, text string, options ...CSVOption) (*Table, error) {
	path := filepath.Join(t.TempDir(), "t.csv")
	check(os.WriteFile(path, []byte(text), 0o666))
	return LoadCSV(path, options...)
}

// readSample gives the columns length and mass, and the classes of kind.
func readSample(t *testing.T, text string, options ...CSVOption) (string, error) {
	table, err := tableOf(t, text, options...)
	if err != nil {
		return "", err
	}
	x, err := table.Floats("length", "mass")
	if err != nil {
		return "", err
	}
	labels, names, err := table.Classes("kind")
	if err != nil {
		return "", err
	}
	return fmt.Sprint(x.Value(), labels.Value(), names), nil
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	const clean = "length,mass,kind\n1.5,1200,pear\n-0.25,30,apple\n"
	const body = "1.5,1200,pear\n-0.25,30,apple\n"
	for name, c := range map[string]struct {
		text    string
		options []CSVOption
	}{
		"clean":            {text: clean},
		"BOM and CRLF":     {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"CR":               {text: strings.ReplaceAll(clean, "\n", "\r")},
		"UTF-16 with tabs": {text: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t")))},
		"German":           {text: "length;mass;kind\n1,5;1.200;pear\n-0,25;30;apple\n"},
		"French":           {text: "length;mass;kind\n1,5;1\u202f200;pear\n\u22120,25;30;apple"},
		"grouped":          {text: "length,mass,kind\n1.5,\"1,200\",pear\n-25%,3E+01,apple\n"},
		"sep line":         {text: "sep=|\n" + strings.ReplaceAll(clean, ",", "|")},
		"title":            {text: "Fruit; measured, twice\n\n" + clean},
		"padded title":     {text: "Fruit,,\nYear:,2024,\n,,\n" + clean},
		"empty rows":       {text: "\nlength,mass,kind\n,,\n1.5,1200,pear\n \n-0.25,30,apple\n,,\n"},
		"empty columns":    {text: ",length,mass,kind,,\n,1.5,1200,pear,,\n,-0.25,30,apple,,\n"},
		"row labels":       {text: ",length,mass,kind\n0,1.5,1200,pear\n1,-0.25,30,apple\n"},
		"spaces and case":  {text: "Length , MASS, \"Kind\"\n 1.5, 1200 , pear\n-0.25,30,apple \n"},
		"note":             {text: "length,mass,kind\n1.5,1200,pear\n# note\n-0.25,30,apple\n"},
		"comments":         {"%a,\"b,c\n" + clean + "%1,2,plum\n", []CSVOption{Comment('%')}},
		"skipped rows":     {"2,\"3,pear,apple\nx,y,z\n" + clean, []CSVOption{SkipRows(2)}},
		"spaces between":   {"length mass kind\n 1.5  1200 pear \n-0.25   30 apple\n", []CSVOption{Separator(' ')}},
		"quoted numbers":   {text: "\"length \",mass,kind\n\" 1.5\",1200,pear\n-0.25,\"30 \",apple\n"},
		"class filled":     {strings.Replace(clean, "pear", "", 1), []CSVOption{FillClass("pear")}},
		"class marked":     {strings.Replace(clean, "pear", "?", 1), []CSVOption{FillClass("pear", "?")}},
		"footer":           {clean + "Total,1230,\n", []CSVOption{SkipFooter(1)}},
		"no header":        {body, []CSVOption{ColumnNames("length", "mass", "kind")}},
		"wide title":       {"a,b,c\n" + clean, []CSVOption{HeaderRow(2), Separator(',')}},
		"NaN filled":       {strings.Replace(clean, "30", "nan", 1), []CSVOption{FillMissing(30)}},
		"missing":          {strings.Replace(clean, "30", "NA", 1), []CSVOption{FillMissing(30)}},
	} {
		const want = "[[1.5 1200] [-0.25 30]] [1 0] [apple pear]"
		if got, err := readSample(t, c.text, c.options...); got != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
}

func TestCSVErrorsNameTheCauseAndPlace(t *testing.T) {
	const header = "length,mass,kind\n"
	for text, parts := range map[string][]string{
		"":                                        {"no rows"},
		"PK\x03\x04\x00":                          {"not CSV"},
		"1,2,pear\n3,4,apple\n":                   {"row 1", "ColumnNames"},
		"nan,1\n2,3\n":                            {"row 1", "looks like data"},
		"length,weight,kind\n1,2,a\n":             {`no column "mass"`, `"weight"`},
		"length,mass,mass,kind\n1,2,3,a\n":        {"columns 2 and 3"},
		header + "1,2,a\n\n1,2 kg,b\n":            {`row 4, column 2 ("mass")`, `"2 kg"`},
		header + "1,,a\n":                         {"row 2, column 2", "FillMissing"},
		header + "1,2,a\n1,2,\n":                  {"row 3, column 3", "no class", "FillClass"},
		header + "1,2,a\n" + header:               {"row 3, column 1", "repeats the header"},
		header + "1,2,a\n1,5,2,a\n1,2,a\n":        {"row 3, column 4"},
		header + "1,2,a\n1,a\n1,2,a\n":            {"row 3", `"kind"`},
		header + "1,2,\"a\n1,2,b\n":               {"row 2, column 3", "quote"},
		header + "1,2,Cat\n1,2,cat.\n":            {"row 3, column 3", `nearly "Cat" of row 2`},
		header + "1,2,1\n1,2,1.0\n":               {"row 3, column 3", "nearly"},
		header + "1,1e99,a\n":                     {"row 2, column 2", "float32"},
		header + "1,2,a\n3,4,b\n4,6,Total\n":      {"row 4", "SkipFooter"},
		header + "1,2,caf\xe9\n":                  {"row 2, column 3", "UTF-8"},
		header + "1,\"1,200\",a\n":                {"row 2, column 2", "1200 or 1.200", "Decimal"},
		"length;mass;kind\n1;1.200;a\n":           {"row 2, column 2", "Decimal"},
		"length;mass;kind\n1.5;1;a\n2,5;1;a\n":    {"row 3, column 1", "decimal mark"},
		"length;mass;kind\n1;1.2.2024;a\n1;1;a\n": {"row 2, column 2", "not a number"},
	} {
		_, err := readSample(t, text)
		wantError(t, err, append(parts, "t.csv")...)
	}
}

func TestCSVDTypes(t *testing.T) {
	table := must(tableOf(t, "id;n;ok;name\n9007199254740993;1.200;TRUE;\"a\nb\"\n-2;3,0;false;\n", Decimal(',')))
	wantSame(t, "int64", must(table.Tensor(tf.Int64, "id", "n")), tf.Const([][]int{{9007199254740993, 1200}, {-2, 3}}))
	wantSame(t, "bool", must(table.Column(tf.Bool, "ok")), tf.Const([]bool{true, false}))
	wantSame(t, "string", must(table.Column(tf.String, "name")), tf.Const([]string{"a\nb", ""}))
	_, err := table.Column(tf.Uint8, "n")
	wantError(t, err, "row 2, column 2", "uint8")

	table = must(tableOf(t, ",a,b\n0,1,\n", FillMissing(math.NaN())))
	if got := fmt.Sprint(table.Len(), must(table.Floats()).Value()); got != "1 [[1 NaN]]" {
		t.Errorf("all named columns: got %s", got)
	}
	wantSame(t, "only a header", must(must(tableOf(t, "a,b\n")).Floats()), must(tf.FromBytes(tf.Float32, []int{0, 2}, nil)))
	wantSame(t, "one column", must(must(tableOf(t, "a\n1.125\n2\n")).Floats()), tf.Const([][]float32{{1.125}, {2}}))
}

func TestCSVClasses(t *testing.T) {
	table := must(tableOf(t, "digit,word\n10,caf\u00e9\n9,cafe\u0301\n"))
	for want, c := range map[string][]string{
		"[1 0] [9 10]": {"digit"}, "[0 0] [café]": {"word"}, "[0 2] [10 8 9]": {"digit", "10", "8", "9"},
	} {
		indices, names, err := table.Classes(c[0], c[1:]...)
		if got := fmt.Sprint(must(indices, err).Value(), names); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	letters, _, err := must(tableOf(t, "letter\na\nA\n")).Classes("letter", "A", "a")
	wantSame(t, "classes that are told apart", must(letters, err), tf.Const([]int{1, 0}))
	_, _, err = table.Classes("digit", "10")
	wantError(t, err, "row 3, column 1", "none of the classes")
}

func TestOtherColumnsMakeNoNumberLarger(t *testing.T) {
	const ambiguous = "could be"
	for text, want := range map[string]string{
		"x,host\n1.250,192.168.100.102\n":    "[1.25]",
		"x,day\n1.250,24.12.2024\n":          "[1.25]",
		"x,list\n1.250,\"1,2\"\n2,a\n":       "[1.25 2]",
		"x;host\n1.250;192.168.100.102\n":    ambiguous,
		"x,list\n1.250,\"1,2\"\n":            ambiguous,
		"x;list\n1.250;1,2\n":                ambiguous,
		"x;version\n1,250;1.10\n":            ambiguous,
		"x,ids\n\"1,250\",\"100,200,300\"\n": ambiguous,
		"x\ty\n1.250\t0.5\n":                 "[1.25]",
		"x;y\n1,250;0,5\n":                   "[1.25]",
		"x,y\n\"1,250\",0.5\n":               "[1250]",
	} {
		x, err := must(tableOf(t, text)).Column(tf.Float32, "x")
		if want == ambiguous {
			wantError(t, err, ambiguous, "tfio.Decimal")
		} else if err != nil || fmt.Sprint(x.Flat()) != want {
			t.Errorf("%q: got %v, %v; want %s", text, x, err, want)
		}
	}
}

func TestNoDataIsDropped(t *testing.T) {
	for text, want := range map[string][][]string{
		"y\na\n\"\"\nb\n":                      {{"a"}, {""}, {"b"}},
		"y\n\" \"\n \" a \"\n b \n":            {{" "}, {" a "}, {"b"}},
		"x,y\n\"\",\"\"\nx,y\n":                {{"", ""}, {"x", "y"}},
		"x,y\n\"a\r\n\r\nb \",\" c\"\nd , e\n": {{"a\n\nb ", " c"}, {"d", "e"}},
	} {
		wantSame(t, text, must(must(tableOf(t, text)).Tensor(tf.String)), tf.Const(want))
	}
}

func TestCSVWithoutAHeader(t *testing.T) {
	table := must(tableOf(t, "2,2,setosa\n5.1,0\n4.9,1\n", SkipRows(1), NoHeader()))
	wantSame(t, "by number", must(table.Column(tf.Int64, "1")), tf.Const([]int{0, 1}))
	_, err := table.Column(tf.Int64, "0")
	wantError(t, err, "row 2, column 1")
	for cause, option := range map[string]CSVOption{"skip -1": SkipRows(-1), "comment": Comment('\n'), "separator": Separator('"'), "no rows": SkipRows(math.MaxInt)} {
		_, err := tableOf(t, "a\n1\n", option)
		wantError(t, err, cause)
	}
}

func TestColumnNamesReplaceAHeaderRow(t *testing.T) {
	table := must(tableOf(t, "a,b\n1,2\n", HeaderRow(1), ColumnNames("x", "y")))
	wantSame(t, "y", must(table.Column(tf.Int64, "y")), tf.Const([]int{2}))
}

func TestWhatMayBeMisreadGetsANotice(t *testing.T) {
	var notices []string
	notice.Forget()
	notice.SetPrinter(func(text string) { notices = append(notices, text) })
	defer notice.SetPrinter(notice.ToStderr)
	for _, clear := range []string{"Report\nid,text,label\nr1,good,pos\n", "Exported,today\na,b,c\n1,2,3\n", "Growth rate\n5 %\n", "income\n45 000\n"} {
		must(tableOf(t, clear))
	}
	must(tableOf(t, "age height\n10 140\n12 150\n"))
	must(tableOf(t, "text,label\nr1,good,pos\nr2,bad,neg\n"))
	if len(notices) != 2 || !strings.Contains(notices[0], "Separator(' ')") || !strings.Contains(notices[1], "row 1 is taken for a title") {
		t.Errorf("got %q", notices)
	}
}

func TestDescribeTellsLargeIDsApart(t *testing.T) {
	table := must(tableOf(t, "id\n1234567890123456781\n1234567890123456782\n1\n1.0\n"))
	wantSame(t, "distinct", must(table.Describe().Column(tf.Int64, "distinct")), tf.Const([]int{3}))
}

func TestGzippedCSV(t *testing.T) {
	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	must(zipped.Write([]byte("a,b\n1,2\n3,45\n")))
	check(zipped.Close())
	path := filepath.Join(t.TempDir(), "t.csv.gz")
	for n := range file.Len() {
		check(os.WriteFile(path, file.Bytes()[:n], 0o666))
		_, err := LoadCSV(path)
		wantError(t, err, path, "cut short")
	}
	check(os.WriteFile(path, file.Bytes(), 0o666))
	wantSame(t, "whole", must(must(LoadCSV(path)).Floats()), tf.Const([][]float32{{1, 2}, {3, 45}}))
}

func TestScanCSVGivesWhatLoadCSVDoes(t *testing.T) {
	text := "Title\nn;x\n0;0,5\n"
	for i := 1; i < 3000; i++ {
		text += fmt.Sprintf("%d;1.200\n", i)
	}
	whole := must(tableOf(t, text+"Total;1\n", SkipFooter(1)))
	var parts []*tf.Tensor
	for part, err := range ScanCSV(whole.path, 700, SkipFooter(1)) {
		parts = append(parts, must(must(part, err).Floats()))
	}
	wantSame(t, "parts", tf.Concat(0, parts...), must(whole.Floats()))
	if len(parts) < 4 {
		t.Errorf("got %d parts", len(parts))
	}
}

func TestTableShowsAndDescribesItself(t *testing.T) {
	table := must(tableOf(t, "n,<kind>\n1,a\n2,b\nNA,a\n4,\n8,a\n8,c\n"))
	table.path = "t.csv"
	for want, v := range map[string]any{
		`t.csv: 6 rows, columns ["n" "<kind>"]| n  <kind>| 1       a| 2       b|NA       a| 4| 8       a|the first 5 rows of 2 columns`: table,
		`t.csv: 1 rows, columns ["n" "<kind>"]|n  <kind>|1       a`:                                                                     table.Head(1),
	} {
		data := display.Render(v).Data
		if got := strings.ReplaceAll(data["text/plain"].(string), "\n", "|"); got != want || strings.Contains(data["text/html"].(string), "<kind>") {
			t.Errorf("got %s\n%s\nwant %s", got, data["text/html"], want)
		}
	}
	// As pandas's describe gives them.
	wantSame(t, "description", must(table.Describe().Tensor(tf.String)), tf.Const([][]string{
		{"n", "number", "5", "1", "4", "4.6", "3.28634", "1", "2", "4", "8", "8"},
		{"<kind>", "text", "5", "1", "3", "", "", "", "", "", "", ""},
	}))
}
