package shop

import (
	"net/http"
	"strconv"
)

func (s *Shop) home(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusOK, "home", view{"Title": "Good things for the home"})
}

func (s *Shop) products(w http.ResponseWriter, r *http.Request) {
	id, sort := r.FormValue("category"), r.FormValue("sort")
	products := s.list(id, sort)
	if len(products) == 0 {
		s.notFound(w, r)
		return
	}
	title := "All products"
	for _, category := range categories {
		if category.ID == id {
			title = category.Name
		}
	}
	s.render(w, r, http.StatusOK, "products", view{
		"Title": title, "Category": id, "ByPrice": sort == byPrice,
		"Products": products[:pageSize], "Total": len(products), "Resume": s.has(StaleScroll),
	})
}

// moreProducts feeds the infinite scroll.
func (s *Shop) moreProducts(w http.ResponseWriter, r *http.Request) {
	products := s.list(r.FormValue("category"), r.FormValue("sort"))
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	offset = min(max(offset, 0), len(products))
	page := []view{}
	for _, p := range products[offset:min(offset+pageSize, len(products))] {
		page = append(page, view{"id": p.ID, "name": p.Name, "price": p.Price.String()})
	}
	answer(w, http.StatusOK, view{"products": page, "total": len(products)})
}

func (s *Shop) product(w http.ResponseWriter, r *http.Request) {
	p, ok := findProduct(r.PathValue("id"))
	if !ok {
		s.notFound(w, r)
		return
	}
	s.render(w, r, http.StatusOK, "product", view{"Title": p.Name, "Product": p})
}

func (s *Shop) picture(w http.ResponseWriter, r *http.Request) {
	p, ok := findProduct(r.PathValue("id"))
	if !ok {
		s.notFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	w.Header().Set("Cache-Control", "max-age=3600")
	_ = templates.ExecuteTemplate(w, "shapes.svg", p) // It fails only when the browser has left.
}
