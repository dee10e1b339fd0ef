rules:
  sort_order_ascending:
    url: "*/products?*sort=price-asc*"
    select: ".product .price"
    check: ascending(items.map(i, number(i.text)))
    ignore: ["Sold out"]
  cart_total:
    url: "*/cart*"
    select: ".line .amount"
    check: sum(items.map(i, number(i.text))) == number(one("#total").text)
  no_duplicates:
    url: "*/feed*"
    select: ".product"
    check: unique(items.map(i, i.attrs["data-id"]))
  count_matches_api:
    url: "*/search*"
    select: "#count"
    check: number(items[0].text) == response("*/api/search*").total
  scrolling_keeps_items:
    url: "*/feed*"
    when: previous.url == url
    select: ".product"
    check: previous.items.all(i, i in items)
  no_slow_requests:
    threshold: 2s
