package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/go-json-experiment/json"

	"etlog/infra/etlogcdk"
	"etlog/shared/access"
)

// settings is what the CDK context says. What it leaves out takes the construct's default.
type settings struct {
	etlogcdk.Props
	arch       etlogcdk.Arch
	kmsKey     string   // "new", an ARN or nothing
	buckets    []string // names
	senders    []string // ARNs of roles, topics and rules
	alarmEmail string
	signIn     map[string]string // by the API's environment variable
}

var logRetentions = map[string]awslogs.RetentionDays{
	"7":    awslogs.RetentionDays_ONE_WEEK,
	"30":   awslogs.RetentionDays_ONE_MONTH,
	"90":   awslogs.RetentionDays_THREE_MONTHS,
	"365":  awslogs.RetentionDays_ONE_YEAR,
	"3653": awslogs.RetentionDays_TEN_YEARS,
}

const (
	roleARN  = `arn:[\w-]+:iam::\d{12}:role/.+`
	topicARN = `arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+`
	ruleARN  = `arn:[\w-]+:events:[\w-]+:\d{12}:rule/.+`
)

// parsers holds every setting. Each stores its value, and says what it wants if that is not valid.
var parsers = map[string]func(s *settings, value string) error{
	"prefix": func(s *settings, v string) error {
		s.Prefix = v
		return match(`[a-z][a-z0-9-]{0,39}`, "up to 40 lowercase letters, digits and hyphens, a letter first", v)
	},
	"gateway": func(s *settings, v string) error {
		s.RESTAPI = v == "rest"
		return match(`http|rest`, "http or rest", v)
	},
	"arch": func(s *settings, v string) error {
		s.arch = etlogcdk.Arch(v)
		return match(`arm64|amd64`, "arm64 or amd64", v)
	},
	"rateLimit":   func(s *settings, v string) error { return between(&s.RateLimit, 1, 2500, v) },
	"concurrency": func(s *settings, v string) error { return between(&s.Concurrency, 2, 1000, v) },
	"logDays": func(s *settings, v string) error {
		s.LogRetention = logRetentions[v]
		if s.LogRetention == "" {
			return errors.New("want 7, 30, 90, 365 or 3653")
		}
		return nil
	},
	"kmsKey": func(s *settings, v string) error {
		s.kmsKey = v
		return match(`new|arn:[\w-]+:kms:[\w-]+:\d{12}:key/.+`, "new, or a key's ARN", v)
	},
	"buckets": func(s *settings, v string) error {
		s.buckets = strings.Split(v, ",")
		return match(`[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]`, "bucket names, separated by commas", s.buckets...)
	},
	"senders": func(s *settings, v string) error {
		s.senders = strings.Split(v, ",")
		return match(roleARN+`|`+topicARN+`|`+ruleARN, "ARNs of roles, SNS topics or EventBridge rules, separated by commas", s.senders...)
	},
	"alarmEmail": func(s *settings, v string) error {
		s.alarmEmail = v
		return match(`\S+@\S+`, "an email address", v)
	},
	"oidcIssuer":      signInSetting(access.IssuerVariable),
	"oidcAudience":    signInSetting(access.AudienceVariable),
	"oidcClientId":    signInSetting(access.ClientVariable),
	"oidcScopes":      signInSetting(access.ScopesVariable),
	"oidcGroups":      signInSetting(access.GroupsVariable),
	"oidcGroupsClaim": signInSetting(access.GroupsClaimVariable),
}

// signInSetting only notes a value. They are checked together, as the API will check them.
func signInSetting(variable string) func(*settings, string) error {
	return func(s *settings, v string) error {
		s.signIn[variable] = v
		return nil
	}
}

// textOf spells a value of the context as the command line would. cdk.json may hold an object.
func textOf(value any) string {
	if object, ok := value.(map[string]any); ok {
		text, _ := json.Marshal(object) // it came from JSON
		return string(text)
	}
	return fmt.Sprint(value)
}

func readSettings(app awscdk.App) (settings, error) {
	s := settings{Props: etlogcdk.Props{Prefix: etlogcdk.DefaultPrefix}, arch: etlogcdk.ARM64, signIn: map[string]string{}}
	var errs []error
	for name, parse := range parsers {
		value := app.Node().TryGetContext(&name)
		if value == nil || value == "" {
			continue
		}
		if err := parse(&s, textOf(value)); err != nil {
			errs = append(errs, fmt.Errorf("%s=%v: %w", name, value, err))
		}
	}
	signIn, err := access.ReadSignIn(func(variable string) string { return s.signIn[variable] })
	if err != nil {
		errs = append(errs, fmt.Errorf("the oidc settings: %w", err))
	}
	s.SignIn = signIn
	return s, errors.Join(errs...)
}

func match(pattern, want string, values ...string) error {
	whole := regexp.MustCompile(`^(?:` + pattern + `)$`)
	for _, v := range values {
		if !whole.MatchString(v) {
			return errors.New("want " + want)
		}
	}
	return nil
}

func between(n *int, least, most int, value string) (err error) {
	*n, err = strconv.Atoi(value)
	if err != nil || *n < least || *n > most {
		return fmt.Errorf("want a number from %d to %d", least, most)
	}
	return nil
}
