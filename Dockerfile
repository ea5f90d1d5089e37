ARG NODE_IMAGE=docker.io/library/node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
COPY tsconfig.json config.schema.json ./
COPY scripts scripts
COPY src src
# Types are checked by `npm test`; the image needs only the JavaScript.
RUN npm run build -- --noCheck --declaration false

FROM ${NODE_IMAGE} AS packages
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund

FROM ${NODE_IMAGE}
LABEL org.opencontainers.image.title="native-sidecars" org.opencontainers.image.licenses="Apache-2.0"
ENV NODE_ENV=production
WORKDIR /app
COPY --from=packages /app/node_modules node_modules
COPY package.json config.schema.json ./
COPY --from=build /app/dist dist
# Outside a cluster the server makes its certificate here. In a cluster it writes nothing.
RUN mkdir certs && chown 1000:1000 certs
# By number, so that the kubelet can verify runAsNonRoot.
USER 1000:1000
EXPOSE 8443 8080
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
