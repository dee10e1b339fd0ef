package shop

import (
	"net/http"
	"slices"
	"strconv"
)

const maxQuantity = 9

type line struct {
	Product  product
	Quantity int
	Amount   price
}

// bill groups a cart into lines and adds them up.
func (s *Shop) bill(cart []product) (lines []line, total price) {
	for _, p := range cart {
		i := slices.IndexFunc(lines, func(l line) bool { return l.Product.ID == p.ID })
		if i < 0 {
			i, lines = len(lines), append(lines, line{Product: p})
		}
		lines[i].Quantity++
		lines[i].Amount += p.Price
		if lines[i].Quantity == 1 || !s.has(WrongTotal) {
			total += p.Price
		}
	}
	return lines, total
}

func (s *Shop) cart(w http.ResponseWriter, r *http.Request) {
	lines, total := s.bill(s.session(r).cart)
	s.render(w, r, http.StatusOK, "cart", view{"Title": "Your cart", "Lines": lines, "Total": total})
}

func (s *Shop) addToCart(w http.ResponseWriter, r *http.Request) {
	p, ok := findProduct(r.FormValue("product"))
	if !ok {
		s.notFound(w, r)
		return
	}
	quantity, _ := strconv.Atoi(r.FormValue("quantity"))
	added := slices.Repeat([]product{p}, min(max(quantity, 1), maxQuantity))
	s.change(w, r, func(visitor *session) { visitor.cart = slices.Concat(visitor.cart, added) })
	http.Redirect(w, r, "/cart", http.StatusSeeOther)
}

func (s *Shop) removeFromCart(w http.ResponseWriter, r *http.Request) {
	id := r.FormValue("product")
	s.change(w, r, func(visitor *session) {
		visitor.cart = slices.DeleteFunc(slices.Clone(visitor.cart), func(p product) bool { return p.ID == id })
	})
	http.Redirect(w, r, "/cart", http.StatusSeeOther)
}

func (s *Shop) checkout(w http.ResponseWriter, r *http.Request) {
	switch visitor := s.session(r); {
	case len(visitor.cart) == 0:
		http.Redirect(w, r, "/cart", http.StatusSeeOther)
	case !visitor.signedIn:
		http.Redirect(w, r, "/signin", http.StatusSeeOther)
	default:
		_, total := s.bill(visitor.cart)
		s.render(w, r, http.StatusOK, "checkout", view{"Title": "Checkout", "Total": total})
	}
}

func (s *Shop) placeOrder(w http.ResponseWriter, r *http.Request) {
	switch visitor := s.session(r); {
	case !visitor.signedIn:
		answer(w, http.StatusUnauthorized, view{"error": "sign in first"})
	case s.has(Checkout502):
		answer(w, http.StatusBadGateway, view{"error": "the payment service sent an invalid answer"})
	default:
		_, total := s.bill(visitor.cart)
		s.change(w, r, func(visitor *session) { visitor.cart = nil })
		answer(w, http.StatusOK, view{"paid": total.String()})
	}
}
