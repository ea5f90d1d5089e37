import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/release/record.js"], testTimeout: 500_000 } });
