// `kubectl get --raw /a` by our client.
import { openApi } from "../../../dist/kube/api.js";

try {
  const api = await openApi({}, 30);
  await api.send({ path: "/a" });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
