project: evidence-demo

rules:
  no_duplicate_products:
    url: "*/products*"
    select: ".product .name"
    check: unique(items)
  cart_total:
    url: "*/cart"
    select: ".line .amount"
    check: sum(items.map(i, number(i.text))) == number(one("#total").text)
  sort_order_ascending:
    url: "*/products?*sort=price-asc*"
    select: ".product .price"
    check: ascending(items.map(i, number(i.text)))
    required: true
