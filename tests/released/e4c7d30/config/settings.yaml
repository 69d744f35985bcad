store: ${PSI_STORE_URL}
channels: {page: "${PAGE_URL}", digest: "${DIGEST_URL}"}
