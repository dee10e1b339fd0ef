url: ${SITE}
touch: true
timezone: Asia/Tokyo
color_scheme: dark
headers: {x-variant: b}
timeout: 30s
steps:
  - init_script: window.early = 1
  - cookie: {name: theme, value: dark, url: /}
  - grant: geolocation
  - geolocation: {latitude: 52.5, longitude: 13.4}
  - clock: {do: install, value: "2031-05-06T00:00:00Z"}
  - request: {method: POST, url: /api/stock, body: '{"left": 7}'}
  - goto: {url: /, wait_until: domcontentloaded}
  - wait: load
  - wait: {script: "early && document.cookie === 'theme=dark' && new Date().getHours() === 9 && matchMedia('(prefers-color-scheme: dark)').matches"}
  - clock: {do: pause, value: "2031-05-06T01:00:00Z"}
  - evaluate: "setTimeout(() => { document.title = 'Later' }, 60000)"
  - clock: {do: run, value: 2m}
  - expect: {title: Later}
  - clock: resume
  - emulate: {name: color_scheme, value: light}
  - viewport: {width: 700, height: 500}
  - clear_cookies
  - headers: {headers: {x-variant: c}}
  - wait: {script: "() => !document.cookie && innerWidth === 700 && matchMedia('(prefers-color-scheme: light)').matches"}
  - dblclick: {target: "#target", x: 3, y: 3}
  - expect: {target: "#said", text: DOUBLE, ignore_case: true, role: status}
  - tap: "#agree"
  - expect: {target: "#agree", property: {name: checked, value: true}, name: Agree, indeterminate: false}
  - focus: "#name"
  - keyboard: {do: insert, text: abc}
  - keyboard: {do: down, key: Shift}
  - press: {target: "#name", key: KeyD}
  - keyboard: {do: up, key: Shift}
  - expect: {target: "#name", value: abcD, focused: true, editable: true}
  - select_text: "#name"
  - type: {target: "#name", value: x, delay: 5ms}
  - blur: "#name"
  - expect: {target: "#name", value: x, focused: false}
  - select: {target: "#sizes", index: 1}
  - expect: {target: "#sizes", value: m}
  - dispatch: {target: "#name", event: keydown, data: {key: Enter}}
  - expect: {target: "#said", text: entered x}
  - evaluate: {target: h1, script: "(heading) => { heading.className = 'small' }"}
  - expect: {target: h1, class: small, css: {name: color, value: "rgb(0, 0, 255)"}, attribute: {name: style, value: {matches: color}}}
  - offline: true
  - click: "#load"
  - expect: {target: "#said", text: no network}
  - offline: false
  - mouse: {do: move, x: 5, y: 5, moves: 2}
  - mouse: down
  - mouse: up
  - mouse: {do: click, x: 5, y: 5}
  - click: {target: "#missing", timeout: 100ms, optional: true}
  - scroll: "#far"
  - scroll: top
  - wait: 50ms
  - expect: {target: "#far", in_viewport: false, attached: true, hidden: false, empty: false}
  - new_page
  - set_content: <h1>Made</h1>
  - expect: {target: body, aria: '- heading "Made"'}
  - page: 1
  - expect: {target: text=Locked, disabled: true}
