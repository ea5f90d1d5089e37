// Runs beside the API server for cluster.js. It creates Jobs in each namespace in turn, and prints how long each took.
import { once } from "node:events";
import { request } from "node:https";
import { json, text } from "node:stream/consumers";

const { ca, token, count, job, namespaces } = await json(process.stdin);
const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
const timings = namespaces.map(() => []);

for (let round = 0; round < count; round++) {
  for (const [index, namespace] of namespaces.entries()) {
    const url = `https://127.0.0.1:6443/apis/batch/v1/namespaces/${namespace}/jobs`;
    const start = performance.now();
    const [answer] = await once(request(url, { method: "POST", headers, ca }).end(JSON.stringify(job)), "response");
    const body = await text(answer);
    timings[index].push(performance.now() - start);
    if (answer.statusCode !== 201) throw new Error(body);
  }
}
console.log(JSON.stringify(timings));
