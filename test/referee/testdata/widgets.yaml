url: ${SITE}
viewport: {width: 900, height: 600}
locale: de-DE
timeout: 30s
mocks:
  - {url: /api/stock, status: 201, body: mocked}
  - {url: /api/stock, pass: true}
steps:
  - expect: {target: "#context", text: 900 de-DE, title: Widgets}
  - fill: {target: "#name", value: 007}
  - type: "$${x}"
  - press: Enter
  - expect: {target: "#said", text: "entered 007$${x}"}
  - check: "#agree"
  - expect: {target: "#agree", checked: true, enabled: true, id: agree}
  - uncheck: "#agree"
  - expect: {target: "#agree", checked: false}
  - select: {target: "#sizes", value: [s, Large]}
  - expect: {target: "#sizes", values: [s, l], attribute: multiple}
  - hover: "#target"
  - expect: {text: hovered}
  - drag: {from: "#box", to: "#bin"}
  - expect: {target: "#said", text: {matches: "^DROP(?=ped)", flags: i}}
  - dialog: {do: accept, value: Ann, message: Who}
  - click: "#ask"
  - expect: {target: "#said", text: answer Ann}
  - click: "#confirm"
  - dialog: accept
  - expect: {target: "#said", contains: "true"}
  - upload: {target: "#choose", file: 'files\invoice.txt'}
  - expect: {target: "#said", text: "uploaded invoice.txt: from disk"}
  - click: "#load"
  - expect: {target: "#said", text: 201 mocked}
  - click: "#load"
  - expect: {target: "#said", text: 200 real stock}
  - click: {frame: "#frame", target: text=Inside}
  - expect: {frame: "#frame", target: button, text: Pressed}
  - click: text=New tab
  - popup
  - expect: {url: /other}
  - close
  - expect: {target: li, count: 3, text: [one, two, three]}
  - scroll: bottom
  - expect: {target: "#far", in_viewport: true}
  - screenshot: the end
  - click: role=link[name="Other page"]
  - back
  - expect: {target: h1, text: Other, not: true}
  - forward
  - reload
  - expect: {url: "*/oth*"}
