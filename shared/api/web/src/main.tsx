import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { client } from "./api";
import { App } from "./App";
import "./style/base.css";
import "./style/parts.css";
import "./style/graph.css";
import "./style/views.css";

render(
  <QueryClientProvider client={client}>
    <App />
  </QueryClientProvider>,
  document.body,
);
