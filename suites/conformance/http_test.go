package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"pgregory.net/rapid"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

const (
	asJSON     = runtime.ContentTypeJSON
	asProtobuf = runtime.ContentTypeProtobuf
	asMetadata = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	streamed   = "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"
)

var codecs = func() serializer.CodecFactory {
	types := runtime.NewScheme()
	must(0, scheme.AddToScheme(types))
	must(0, metav1.AddMetaToScheme(types))
	return serializer.NewCodecFactory(types)
}()

// collection is a URL, and the body of an object that can be sent to it.
type collection struct{ path, body, change string }

var collections = []collection{
	{"/api/v1/namespaces/default/configmaps", `{"apiVersion":"v1","kind":"ConfigMap","data":{"k":"v"}}`, `{"data":{"k":"w"}}`},
	{"/apis/example.com/v2/namespaces/default/widgets", `{"apiVersion":"example.com/v2","kind":"Widget","spec":{"colour":"red"}}`, `{"spec":{"colour":"blue"}}`},
	{"/apis/apps/v1/namespaces/default/deployments", `{"apiVersion":"apps/v1","kind":"Deployment","spec":{` + workload + `}}`, `{"spec":{"replicas":2}}`},
	{"/api/v1/namespaces/default/pods", `{"apiVersion":"v1","kind":"Pod","spec":` + podSpec + `}`, `{"metadata":{"annotations":{"a":"b"}}}`},
	{
		"/apis/events.k8s.io/v1/namespaces/own/events", // The real server writes events of its own into the others.
		`{"apiVersion":"events.k8s.io/v1","kind":"Event","eventTime":"2000-01-01T00:00:00.000000Z","reportingController":"example.com/c","reportingInstance":"c",
		"action":"Do","reason":"Why","type":"Normal","note":"n","regarding":{"kind":"Pod","namespace":"own","name":"p"}}`,
		`{"series":{"count":2,"lastObservedTime":"2000-01-01T00:00:01.000000Z"}}`,
	},
}

// client speaks plain HTTP to one of the two servers.
type client struct {
	config *rest.Config
	http   *http.Client
	// token and version come from the last list that had them.
	token, version string
}

func bothClients(t *testing.T, seed uint64) (simulated, actual *client, done func()) {
	ours, theirs := bothSides(t, seed)
	for _, s := range []*side{ours, theirs} {
		must(s.Do(tester, sim.Write(sim.VerbCreate, decode(kind.Definition, []byte(widgetDefinition)))))
		must(s.Do(tester, sim.Write(sim.VerbCreate, decode(kind.Namespace, []byte(`{"metadata":{"name":"own"}}`)))))
	}
	server := httptest.NewServer(host.Handler(ours.World, tester))
	connect := func(config *rest.Config) *client {
		return &client{config: config, http: must(rest.HTTPClientFor(config))}
	}
	return connect(&rest.Config{Host: server.URL}), connect(realtest.Server(t, envtest.Options{}).Config()), func() {
		server.Close()
		ours.Close()
		// The world has not seen what went past it, and must for the server to be emptied.
		must(theirs.Do(tester, sim.Write(sim.VerbCreate, decode(kind.ConfigMap, []byte(`{"metadata":{"name":"last","namespace":"default"}}`)))))
		theirs.Close()
	}
}

type httpRequest struct{ method, path, accept, contentType, body string }

func (c *client) open(r httpRequest) *http.Response {
	body := []byte(r.body)
	if o, _, err := codecs.UniversalDeserializer().Decode(body, nil, nil); err == nil && r.contentType == asProtobuf {
		body = must(runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), o))
	}
	path := strings.NewReplacer("TOKEN", url.QueryEscape(c.token), "VERSION", c.version).Replace(r.path)
	request := must(http.NewRequest(r.method, strings.TrimSuffix(c.config.Host, "/")+path, bytes.NewReader(body)))
	request.Header.Set("Accept", r.accept)
	request.Header.Set("Content-Type", r.contentType)
	response, err := c.http.Do(request)
	if err != nil {
		panic(fmt.Sprintf("%+v: %v", r, err))
	}
	return response
}

var (
	madeUpOverHTTP = regexp.MustCompile(`uid$|resourceVersion$|Timestamp$|continue$|TransitionTime$`)
	notCompared    = regexp.MustCompile(`managedFields|^body\.(message|details\.(causes|name|group|kind))|\.metadata$`)
)

// addBody adds an answer's leaves. Only what a server makes up is hidden, as in the comparison of backends.
func (f fields) addBody(path string, data []byte) {
	if bytes.HasPrefix(data, []byte("k8s\x00")) {
		o, name, err := codecs.UniversalDeserializer().Decode(data, nil, nil)
		must(0, err)
		o.GetObjectKind().SetGroupVersionKind(*name)
		f[path+" is protobuf"], data = "yes", must(json.Marshal(o))
	}
	f.add(path, json.RawMessage(data))
}

func (f fields) normalise() fields {
	maps.DeleteFunc(f, func(path, value string) bool { return notCompared.MatchString(path) || value == "" })
	f.hide(madeUpOverHTTP, regexp.MustCompile(`.+`))
	return f
}

func (c *client) send(r httpRequest) (outcome fields, body []byte) {
	response := c.open(r)
	body = must(io.ReadAll(response.Body))
	must(0, response.Body.Close())
	outcome = fields{"code": fmt.Sprint(response.StatusCode)}
	if outcome.addBody("body", body); response.StatusCode >= http.StatusBadRequest {
		// Clients decode a refusal by what it says that it is.
		return fields{"code": outcome["code"], "reason": outcome["body.reason"]}, body
	}
	if outcome["type"] = response.Header.Get("Content-Type"); r.method == http.MethodGet && strings.HasSuffix(outcome["body.kind"], "List") {
		c.token = outcome["body.metadata.continue"]
		if !strings.Contains(r.path, "VERSION") && !strings.Contains(r.path, "TOKEN") {
			c.version = outcome["body.metadata.resourceVersion"]
		}
	}
	return outcome.normalise(), body
}

// streams reports whether a server can stream a list. The real one cannot on an etcd as old as conda-forge's.
func (c *client) streams(path string) bool {
	var event metav1.WatchEvent
	response := c.open(httpRequest{method: http.MethodGet, path: path + "?watch=true" + streamed, accept: asJSON})
	must(0, errors.Join(json.NewDecoder(response.Body).Decode(&event), response.Body.Close()))
	return event.Type != "ERROR"
}

// events reads a watch up to the event of the object named "z".
func events(response *http.Response, withBookmark bool) fields {
	defer func() { must(0, response.Body.Close()) }()
	mediaType := response.Header.Get("Content-Type")
	all := fields{"code": fmt.Sprint(response.StatusCode), "type": mediaType}
	info, _ := runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), strings.TrimSuffix(mediaType, ";stream=watch"))
	decoder := streaming.NewDecoder(info.StreamSerializer.NewFrameReader(response.Body), info.StreamSerializer.Serializer)
	for i := 0; response.StatusCode == http.StatusOK && all[fmt.Sprintf("event[%d].metadata.name", i-1)] != "z"; {
		var event metav1.WatchEvent
		if _, _, err := decoder.Decode(nil, &event); err != nil {
			all["ended early"] = err.Error()
			break
		}
		// When the other bookmarks come is a server's free choice.
		if event.Type != "BOOKMARK" || (withBookmark && bytes.Contains(event.Object.Raw, []byte(metav1.InitialEventsAnnotationKey))) {
			all[fmt.Sprintf("event[%d] is", i)] = event.Type
			all.addBody(fmt.Sprintf("event[%d]", i), event.Object.Raw)
			i++
		}
	}
	return all.normalise()
}

func drawHTTP(d *dice, c collection) httpRequest {
	name := pick(d, "a", "b", "c", "d")
	body := patchedJSON(c.body, fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"tier":%q}}}`, name, pick(d, "front", "back")))
	r := httpRequest{path: c.path + "/" + name, contentType: asJSON}
	r.accept = pick(d, asJSON, asJSON, "*/*", asProtobuf+","+asJSON, asProtobuf+","+asJSON, asJSON+asMetadata, asProtobuf+asMetadata, "text/html")
	options := pick(d, "", "", "", "", "?dryRun=All", "?dryRun=Odd", "?fieldValidation=Strict")
	switch pick(d, "create", "create", "create", "create", "update", "patch", "patch", "delete", "get", "list", "list", "list", "next", "next", "sweep", "other") {
	case "create":
		r.method, r.path, r.body = http.MethodPost, c.path+options, pick(d, body, body, body, body, patchedJSON(body, `{"unknown":1}`), patchedJSON(body, `{"kind":"Secret"}`), "{")
		if r.contentType = pick(d, asJSON, asJSON, asProtobuf, runtime.ContentTypeYAML, "text/html"); r.contentType == asProtobuf && (r.body != body || strings.Contains(body, "Widget")) {
			r.contentType = asJSON
		}
	case "update":
		r.method, r.path, r.body = http.MethodPut, r.path+options, patchedJSON(body, `{"metadata":{"resourceVersion":"1"}}`)
	case "patch":
		r.method, r.path, r.body = http.MethodPatch, r.path+options, c.change
		r.contentType = pick(d, "application/merge-patch+json", "application/strategic-merge-patch+json", asJSON)
	case "delete":
		r.method, r.path = http.MethodDelete, r.path+pick(d, "", "", "?dryRun=All", "?propagationPolicy=Odd")
		r.accept = pick(d, asJSON, asProtobuf+","+asJSON)
	case "get":
		r.method = http.MethodGet
	case "list":
		r.method, r.path = http.MethodGet, c.path+pick(d, "", "?limit=1", "?limit=1", "?limit=2", "?limit=2&labelSelector=tier", "?labelSelector=tier%3Dback", "?labelSelector=a%20b%20c",
			"?fieldSelector=metadata.name%3Db", "?fieldSelector=spec.colour%3Dred", "?resourceVersion=VERSION&resourceVersionMatch=Exact", "?resourceVersionMatch=Odd", "?continue=odd")
	case "next":
		r.method, r.path = http.MethodGet, c.path+"?limit=1&continue=TOKEN"
	case "sweep":
		r.method, r.path, r.accept = http.MethodDelete, c.path+"?fieldSelector=metadata.name%3D"+name, asJSON
	default:
		r.method, r.path, r.accept = http.MethodGet, r.path+pick(d, "/status", "/scale", "/nothing"), asJSON
	}
	if r.method == http.MethodGet && !strings.Contains(r.path, c.path+"/") {
		r.accept = strings.Replace(r.accept, "Metadata", "MetadataList", 1)
	}
	return r
}

func TestHTTPAgreesWithEnvtest_Long(t *testing.T) {
	seen, codes := reporter{}, map[string]int{}
	sequences := rapid.SliceOfN(diceRolls, requestsPerSequence+1, requestsPerSequence+1)
	for seed := *firstSeed; seed < *firstSeed+*requestCount/10/requestsPerSequence; seed++ {
		simulated, actual, done := bothClients(t, uint64(seed))
		c, rolls, story := collections[seed%len(collections)], sequences.Example(seed), []string{fmt.Sprint("seed ", seed)}
		compare := func(r httpRequest) bool {
			ours, ourBody := simulated.send(r)
			theirs, theirBody := actual.send(r)
			codes[theirs["code"]]++
			story = append(story, fmt.Sprintf("%+.200v", r))
			differences := ours.differences(theirs)
			if len(differences) > 0 {
				seen.report(t, strings.Join(story[max(0, len(story)-3):], "\n"), append(differences, fmt.Sprintf("seed %d\nsimulated: %.300q\nreal: %.300q", seed, ourBody, theirBody)))
			}
			return len(differences) == 0
		}
		create := func(name string) httpRequest {
			return httpRequest{http.MethodPost, c.path, asJSON, asJSON, patchedJSON(c.body, `{"metadata":{"name":"`+name+`","labels":{"tier":"front"}}}`)}
		}
		agreed := compare(create("a")) && compare(httpRequest{method: http.MethodGet, path: c.path, accept: asJSON})
		// Where it cannot, a classic watch has to give the same events, less the bookmark after the first.
		streams := actual.streams(c.path)
		var watches [][2]*http.Response
		for _, query := range []string{"", "&resourceVersion=VERSION&labelSelector=tier%3Dfront", streamed} {
			for _, accept := range []string{asJSON, asProtobuf + "," + asJSON, asJSON + asMetadata, asProtobuf + asMetadata} {
				r := httpRequest{method: http.MethodGet, path: c.path + "?watch=true" + query, accept: accept}
				ours := simulated.open(r)
				if !streams {
					r.path = strings.TrimSuffix(r.path, streamed)
				}
				watches = append(watches, [2]*http.Response{ours, actual.open(r)})
			}
		}
		for _, roll := range rolls[1:] {
			agreed = agreed && compare(drawHTTP(new(dice(slices.Clone(roll))), c))
		}
		compare(create("z"))
		for _, pair := range watches {
			if differences := events(pair[0], streams).differences(events(pair[1], streams)); agreed && len(differences) > 0 {
				seen.report(t, fmt.Sprint("seed ", seed, "\nthe watch ", pair[1].Request.URL.RequestURI(), " as ", pair[1].Request.Header.Get("Accept")), differences)
			}
		}
		done()
	}
	t.Logf("codes: %v", codes)
	for _, code := range []string{"200", "201", "400", "404", "406", "409", "415", "422"} {
		if codes[code] == 0 {
			t.Errorf("no request ended in %s", code)
		}
	}
}

// notServed is what discovery shows of the real server alone. docs/fidelity.md lists it.
var notServed = regexp.MustCompile(`^(apiregistration|authentication|authorization)\.k8s\.io/|^autoscaling/v1 |^v1 (bindings|componentstatuses|replicationcontrollers/scale)|` +
	`/(attach|exec|log|portforward|proxy|token|approval|ephemeralcontainers|resize)\b`)

func TestDiscoveryAgreesWithEnvtest(t *testing.T) {
	simulated, actual, done := bothClients(t, 1)
	defer done()
	discover := func(c *client) fields {
		found := fields{}
		groups, lists, err := discovery.NewDiscoveryClientForConfigOrDie(c.config).ServerGroupsAndResources()
		realtest.Require(t, err)
		for _, group := range groups {
			found[group.PreferredVersion.GroupVersion+" is preferred"] = "yes"
		}
		for _, list := range lists {
			for _, r := range list.APIResources {
				slices.Sort(r.Verbs)
				found[list.GroupVersion+" "+r.Name] = fmt.Sprint(r.Kind, r.Namespaced, r.Verbs, r.ShortNames)
			}
		}
		return found
	}
	theirs := discover(actual)
	maps.DeleteFunc(theirs, func(name, _ string) bool { return notServed.MatchString(name) })
	if differences := discover(simulated).differences(theirs); len(differences) > 0 {
		t.Error(strings.Join(differences, "\n"))
	}
}
