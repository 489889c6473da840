package mask

import (
	"reflect"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

// Each secret stands between « and ».
var samples = []string{
	"No driver for jdbc:postgresql://db:5432/shop?user=shop&password=«hunter2»&ssl=true",
	"401 for URL: https://ci:«p@ss»@repo.example.com/a.jar and redis://:«x»@cache",
	"git clone https://«0123456789abcdefghijkl»@example.com/a.git",
	"jdbc:oracle:thin:scott/«tiger»@db:1521:orcl",
	`Cannot run program "mysql --password=«x1»": error=2`,
	"keytool -storepass «changeit» -list; [tool, --api-key, «abc»]",
	"'Server=db;User Id=sa;Pwd=«a,b(c)d»;' and Password={«a;b»};",
	"-Djavax.net.ssl.keyStorePassword=«abc» -Ddb.pass=«abc» -Xmx1g",
	"DB_PASSWORD=«a»\nAWS_SECRET_ACCESS_KEY=«b/c+d»\nGITHUB_TOKEN=«c»",
	`{"user":"a","password":"«two \" words»","apiKey": "«k»"}`,
	`{\"client_secret\":\"«abc»\"}`,
	"Login(user=a, password=«abc»), next",
	"spring.datasource.password: «abc»",
	"AccountName=a;AccountKey=«abc==»;",
	"https://a.example.com/b?sv=2020&sig=«abc%3D»&x=1",
	"Authorization: Basic «YTpi» and Authorization=[Bearer «abc»]",
	"sent Bearer «abc123def456»",
	"Cookie: «sid=1; other=2»\nHost: a",
	"refused token: «9f8e7d6c5b4a»",
	"<db><password>«abc»</password></db>",
	"-----BEGIN RSA PRIVATE KEY-----«\nMIIabc\n»-----END RSA PRIVATE KEY-----",
	"key «AKIA" + "ABCDEFGHIJKLMNOP» and «ghp_" + strings.Repeat("a", 36) + "» and «eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.abc»",
	"«sk-" + strings.Repeat("a1", 24) + "» refused, as were («hf_" + strings.Repeat("b2", 17) + "») and «hvs." + strings.Repeat("c", 24) + "»",
	"amqp://u:«ab/c»@host/v and https://a.example.com/cb?code=«0a1b2c3d4e»",
	`["tool","--token","«abc»"]`,
	"Server=db;Password=«two words»;Encrypt=true",
	"X-Auth-Token: «abc»\nSECRET_KEY_BASE=«a» password_confirmation=«b» jwt.key=«c»",
	"url=jdbc%3Ah%3Fpassword%3D«a%40b»%26ssl%3Dtrue",
	`<add key="DbPassword" value="«a b»"/> {"name":"DB_PASSWORD","value":"«c»"} {"auth": "«dXNlcjpwYXNz»"}`,
	`CREATE USER a IDENTIFIED BY '«x»'; login with password "«y»" failed`,
	"token «0a1b2c3d4e5f6a7b8c9d» has expired. Invalid API key provided: «0a1b2c3d4e5f6a7b8c9d»",
	"curl -s -u admin:«x» https://a.example.com; mysql -uroot -p«y» shop",
	"POST https://hooks.slack" + ".com/services/T0/B0/«abc»",

	"the password must not be empty; token ExpiredOrRevokedByIssuer; /a?code=404; mysql --port 3306",
	"System.Runtime, Version=8.0.0.0, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a",
	"Access denied for user 'a'@'h' (using password: YES)",
	"unexpected token: SELECT near line 1; Bad credentials: retry",
	"com.acme.WeakPassword: too short",
	"at Orders.Ledger.Post(String password, CancellationToken token) in Token.cs:line 3",
	"auth::token::parse failed; bypass=1; PWD=/home/ci; password=null",
	"https://example.com:8443/a@b?key=name and user@example.com",
	"task-0123456789abcdef0123456789abcdef in sk-the-long-name-of-some-slovak-service",
	"the bearer of the token is unknown",
}

func TestText(t *testing.T) {
	for _, sample := range samples {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(sample), sample
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + hidden + want[strings.Index(want, "»")+len("»"):]
		}
		if got := Text(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if again := Text(want); again != want {
			t.Errorf("masking %q again gives %q", want, again)
		}
	}
}

func TestValueCopiesWhatItChanges(t *testing.T) {
	dump := func(secret, card string) *native.Dump {
		return &native.Dump{
			Source: "4111111111111111.log", Message: "card " + card,
			Attrs: map[string]string{"command": "app --token=" + secret, "db.password": secret, "host": "a"},
			Walks: []native.Walk{{Thread: "main"}, {Causes: []native.Cause{{Message: "password=" + secret, Frames: []native.Frame{{File: card}}}}}},
		}
	}
	m, err := New([]string{`\d{16}`})
	if err != nil {
		t.Fatal(err)
	}
	original := dump("abc", "4111111111111111")
	if got := Value(m, original); !reflect.DeepEqual(got, dump(hidden, hidden)) {
		t.Errorf("got %+v", got)
	}
	if !reflect.DeepEqual(original, dump("abc", "4111111111111111")) || Value(nil, original) != original {
		t.Errorf("the original became %+v", original)
	}
}

func TestOnlyTheGroupOfAnOwnPatternIsMasked(t *testing.T) {
	m, _ := New([]string{`customer (\w+)`})
	if got := m.Text("customer Ada left"); got != "customer *** left" {
		t.Error(got)
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' })
}

func FuzzText(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i := range patterns {
			if p := &patterns[i]; len(text) < reach && isASCII(text) && candidates(text)&(1<<i) == 0 && hide(text, p.compiled(), p.isHarmless) != text {
				t.Errorf("the hints of pattern %d miss %q", i, text)
			}
		}
		if got := Text(text); got != text && !strings.Contains(got, hidden) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkCleanText(b *testing.B) {
	const text = "java.lang.IllegalStateException @ com.acme.shop.Cart.add < com.acme.shop.Api.post < com.acme.Server.run"
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Text(text)
	}
}
