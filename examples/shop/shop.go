// Package shop is a small web shop with bugs that can be switched on. The demo and the tests run against it.
package shop

import (
	"embed"
	"encoding/json"
	"html/template"
	"log"
	"net/http"
	"sync"
	"sync/atomic"
)

// The shop's one account.
const (
	Email    = "shopper@example.com"
	Password = "plum-teapot-4417"
)

//go:embed pages pictures static
var files embed.FS

var templates = template.Must(template.ParseFS(files, "pages/*.html", "pictures/*.svg"))

// Options sets up a shop.
type Options struct {
	Bugs []Bug
}

// Shop is an http.Handler. Each new browser starts signed out, with an empty cart.
type Shop struct {
	routes *http.ServeMux
	bugs   atomic.Pointer[[]Bug]

	mu       sync.Mutex
	sessions map[string]session
}

// New makes a shop.
func New(options Options) *Shop {
	s := &Shop{routes: http.NewServeMux(), sessions: map[string]session{}}
	s.SetBugs(options.Bugs...)
	s.routes.Handle("GET /static/", http.FileServerFS(files))
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /{$}":           s.home,
		"GET /products":      s.products,
		"GET /products/{id}": s.product,
		"GET /pictures/{id}": s.picture,
		"GET /api/products":  s.moreProducts,
		"GET /cart":          s.cart,
		"POST /cart":         s.addToCart,
		"POST /cart/remove":  s.removeFromCart,
		"GET /signin":        s.signInForm,
		"POST /signin":       s.signIn,
		"GET /checkout":      s.checkout,
		"POST /api/checkout": s.placeOrder,
		"/":                  s.notFound,
	} {
		s.routes.Handle(pattern, handler)
	}
	return s
}

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.has(Outage) {
		w.Header().Set("Server", "nginx")
		s.render(w, r, http.StatusServiceUnavailable, "gateway", nil)
		return
	}
	s.routes.ServeHTTP(w, r)
}

type view map[string]any

// render fills a page's template with data and with what the header needs.
func (s *Shop) render(w http.ResponseWriter, r *http.Request, status int, page string, data view) {
	visitor := s.session(r)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	all := view{"Page": data, "Categories": categories, "InCart": len(visitor.cart), "SignedIn": visitor.signedIn}
	if err := templates.ExecuteTemplate(w, page+".html", all); err != nil && r.Context().Err() == nil {
		log.Printf("shop: render %s: %v", page, err)
	}
}

func (s *Shop) notFound(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusNotFound, "missing", view{"Title": "Not found"})
}

func answer(w http.ResponseWriter, status int, body view) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the browser has left.
}
