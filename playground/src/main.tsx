import { render } from "preact";
import { App } from "./App";
import "./styles/theme.css";
import "./styles/page.css";
import "./styles/timeline.css";
import "./styles/panels.css";

render(<App />, document.body.appendChild(document.createElement("div")));
